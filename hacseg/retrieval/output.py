"""`open_output`: a run's tables and documents, and a search over them."""

import os
from typing import TYPE_CHECKING

from pyarrow.fs import FileSystem

from hacseg.store.commits import read_commit
from hacseg.store.folders import ArrowFolder
from hacseg.store.output import Output

if TYPE_CHECKING:
    from hacseg.retrieval.search.catalog import Filters
    from hacseg.retrieval.search.index import SearchIndex
    from hacseg.retrieval.search.updating import Update
    from hacseg.retrieval.spans import Span


def open_output(
    path: str | os.PathLike[str],
    run: int | None = None,
    *,
    filesystem: FileSystem | None = None,
    index_dir: str | os.PathLike[str] | None = None,
) -> "SearchableOutput":
    """The newest finished run in a folder or at a URI such as `s3://`, or else run number `run`.

    The search index is kept under `index_dir`, by default in the user's cache folder.
    """
    return SearchableOutput(ArrowFolder(path, filesystem), run, index_dir)


class SearchableOutput(Output):
    """One run. Its search index is opened, or brought up to it, by the first search."""

    def __init__(
        self, folder: ArrowFolder, run: int | None, index_dir: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(folder, run)
        self._index_dir = index_dir
        self._index: SearchIndex | None = None

    def search(
        self,
        query: str,
        *,
        max_chars: int | None = None,
        max_tokens: int | None = None,
        tokenizer: str | None = None,
        filters: "Filters" = None,
        language: str | None = None,
    ) -> list["Span"]:
        """The best passages, best first, that together stay within `max_chars` or `max_tokens`.

        The budget defaults to 2,000 characters, and the tokenizer to the run's. `filters` is
        `{"team": "legal"}`, `[("year", ">=", 2020)]` or a pyarrow expression.
        """
        from hacseg.retrieval.search.passages import best_passages

        tokenizer = tokenizer or (self.settings.tokenizer if max_tokens else None)
        index = self.index.where(filters, language)
        return best_passages(index, query, max_chars, max_tokens, tokenizer)

    @property
    def index(self) -> "SearchIndex":
        self._index = self._index or self.update_index().search_index
        return self._index

    def update_index(self) -> "Update":
        """Bring the search index to this run, with a progress bar if that takes a while."""
        from hacseg.retrieval.search.updating import index_home, update_index

        return update_index(self._folder, self, index_home(self._folder, self._index_dir))

    def newest(self) -> "SearchableOutput":
        """The output's current run, which is this object until another one is published."""
        if read_commit(self._folder) == self.commit:
            return self
        return SearchableOutput(self._folder, None, self._index_dir)
