"""Following an output from run to run, for a process that keeps running."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple

import pyarrow.compute as pc

from hacseg.retrieval.output import SearchableOutput
from hacseg.retrieval.search.index import SearchIndex

_PATIENCE = 3.0  # seconds that requests wait for a new run's index before they use the old one


class Snapshot(NamedTuple):
    """The newest run and an index. One that `is_behind` lacks the run's new text."""

    output: SearchableOutput
    search_index: SearchIndex
    is_behind: bool


class Follower:
    """Indexes each new run in the background. Meanwhile, its removed documents are hidden.

    `warm_up` is called with each run once its index is ready.
    """

    def __init__(
        self, output: SearchableOutput, warm_up: Callable[[SearchableOutput], None] | None = None
    ) -> None:
        self._lock, self._warm_up = threading.Lock(), warm_up
        self._earlier: SearchIndex | None = None
        self._start(output)

    def output(self) -> SearchableOutput:
        """The newest run, without waiting for its index."""
        return self._refreshed()[0]

    def snapshot(self) -> Snapshot:
        """Only the first index is waited for without limit. A failed update raises its error."""
        output, update, earlier, deadline = self._refreshed()
        if earlier and wait([update], max(deadline - time.monotonic(), 0)).not_done:
            return Snapshot(output, earlier, True)
        try:
            return Snapshot(output, update.result(), False)
        except Exception:
            with self._lock:
                if update is self._update:
                    self._start(output)  # the cause, such as a full disk, may pass
            raise

    def _refreshed(
        self,
    ) -> tuple[SearchableOutput, Future[SearchIndex], SearchIndex | None, float]:
        with self._lock:
            newest = self._output.newest()
            if newest is not self._output:
                is_ready = self._update.done() and not self._update.exception()
                earlier = self._update.result() if is_ready else self._earlier
                ids = newest.table("documents", ["doc_id"])["doc_id"].combine_chunks()
                self._earlier = earlier and earlier.where(pc.field("doc_id").isin(ids))
                self._start(newest)
            return self._output, self._update, self._earlier, self._deadline

    def _start(self, output: SearchableOutput) -> None:
        update: Future[SearchIndex] = Future()

        def work() -> None:
            try:
                update.set_result(output.index)
            except Exception as error:
                update.set_exception(error)
            else:
                if self._warm_up:
                    self._warm_up(output)

        self._output, self._update, self._deadline = output, update, time.monotonic() + _PATIENCE
        # A daemon, so that Ctrl-C ends the process at once. A killed update does no harm.
        threading.Thread(target=work, daemon=True).start()
