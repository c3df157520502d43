"""Tonight's input: keyed, compared with the last run, and with each id once."""

from functools import cached_property

from pyspark.sql import DataFrame

from hacseg.settings import JobSettings
from hacseg.spark.duplicates import Census, split_repeats, take_census
from hacseg.spark.keys import are_few, with_keys, without_known_texts
from hacseg.spark.ledger import Ledger
from hacseg.spark.snapshot import Previous, Snapshot
from hacseg.spark.sources import Source
from hacseg.store import decisions


class Intake:
    def __init__(self, source: Source, snapshot: Snapshot, job: JobSettings) -> None:
        self._snapshot, self._job = snapshot, job
        rows = snapshot.stored("input", source.rows) if source.costly else source.rows
        self._rows = self._thinned = with_keys(rows)
        self.schema = self._rows.schema
        self.ledger: Ledger | None = None
        self.census: Census

    def survey(self, previous: Previous | None) -> None:
        """Compare the input with the last run, and stop if it looks like an accident."""
        job = self._job
        if not previous:
            self.census = take_census(self._rows)
            decisions.check_not_empty(self.census.rows, job)
            return
        before = previous.commit["counts"]["documents"]
        if are_few(before) and not job.append:  # then one pass over the input is enough
            thinned = without_known_texts(self._rows, previous.table("documents"))
            self._thinned = self._snapshot.stored("thinned", thinned)
        self.ledger = Ledger(self._thinned, previous, job.append)
        self.census, tally = self.ledger.census(), self.ledger.tally
        decisions.check_not_empty(tally.rows, job)
        if tally.rows:
            decisions.check_not_shrunk(tally.absent - tally.kept, before, job)

    @cached_property
    def whole(self) -> DataFrame:
        return self._distinct(self._rows, "repeated")

    def changed(self) -> DataFrame:
        """The rows that the last run does not hold already."""
        assert self.ledger
        return self.ledger.without_unchanged(self._distinct(self._thinned, "repeated_thinned"))

    def release(self) -> None:
        if self.ledger:
            self.ledger.unpersist()

    def _distinct(self, rows: DataFrame, name: str) -> DataFrame:
        if not self.census.repeated:
            return rows
        unique, settled = split_repeats(rows, self.census)
        return unique.union(self._snapshot.stored(name, settled))
