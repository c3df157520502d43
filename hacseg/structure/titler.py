"""The `titler` setting: a user's function that rewrites the inferred titles."""

import hashlib
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from hacseg.errors import HacsegError, SettingsError
from hacseg.structure.batch import StructuredBatch
from hacseg.structure.titles import first_free, tidied
from hacseg.structure.windows import INFERRED
from hacseg.text.buffers import sizes_of, text_array

_BATCH = 64  # sections a call


class TitlerError(HacsegError):
    """The titler raised an exception, or did not give a title for each section."""


class SectionToTitle(NamedTuple):
    """What a titler is told of an inferred section."""

    text: str
    title: str  # hacseg's own, which stays if the titler gives None
    keywords: list[str]
    heading_path: list[str]  # the titles above it, then its own, before any is rewritten
    level: int
    language: str
    doc_id: str
    document_title: str | None


class Titler:
    """A callable, or the name of one. A name is pickled as a name, and imported where it runs."""

    def __init__(self, titler: str | Callable[..., Any]) -> None:
        self._given, self._folder = titler, str(Path.cwd())
        function = self._function()
        self.name = titler if isinstance(titler, str) else _name_of(function)
        self.fingerprint = _fingerprint(self.name, function)

    def retitle(self, structured: StructuredBatch, batch: pa.RecordBatch) -> StructuredBatch:
        """The same batch with the titler's titles. One that repeats its parent's is not taken."""
        titles, parents = structured.titles.to_pylist(), structured.sections.parents
        pending = _sections_to_title(structured, batch)
        while chosen := dict(islice(pending, _BATCH)):
            written = self._call(list(chosen.values()))
            for (index, section), title in zip(chosen.items(), written, strict=True):
                parent = titles[parents[index]] if parents[index] >= 0 else None
                titles[index] = first_free([title, section.title], [section.document_title, parent])
        return structured._replace(titles=text_array(titles))

    def _call(self, sections: list[SectionToTitle]) -> list[str]:
        function = self._function()
        try:
            result = function(sections)
            titles = list(result) if not isinstance(result, str | bytes | dict | None) else result
        except (Exception, SystemExit) as error:
            raise TitlerError(f"the titler {self.name} failed: {_one_line(error)}") from error
        if not isinstance(titles, list) or len(titles) != len(sections):
            gave = f"{len(titles)} titles" if isinstance(titles, list) else type(titles).__name__
            raise TitlerError(f"the titler {self.name} gave {gave} for {len(sections)} sections")
        for title in titles:
            if not isinstance(title, str | None):
                raise TitlerError(f"the titler {self.name} gave {type(title).__name__}, not a str")
        valid = [(title or "").encode(errors="replace").decode() for title in titles]
        return tidied(text_array(valid)).to_pylist()

    def _function(self) -> Callable[[Sequence[SectionToTitle]], Any]:
        if not isinstance(self._given, str):
            return self._given
        module, _, attribute = self._given.partition(":")
        if not module or not attribute:
            raise SettingsError(f"titler must be written as module:function, not {self._given!r}")
        if module not in sys.modules and self._folder not in sys.path:
            sys.path.append(self._folder)  # an installed command does not look there by itself
        try:
            function: Any = reduce(getattr, attribute.split("."), importlib.import_module(module))
        except (Exception, SystemExit) as error:
            raise SettingsError(
                f"cannot load the titler {self._given}: {_one_line(error)}"
            ) from error
        if not callable(function):
            raise SettingsError(f"the titler {self._given} is not a function")
        return function


def _sections_to_title(
    structured: StructuredBatch, batch: pa.RecordBatch
) -> Iterator[tuple[int, SectionToTitle]]:
    sections, starts = structured.sections, structured.analysis.units.starts
    documents = [row for row, count in enumerate(sizes_of(sections.offsets)) for _ in range(count)]
    paths, keywords = structured.heading_paths().to_pylist(), structured.keywords.to_pylist()
    columns = (batch["language"], batch["doc_id"], structured.document_titles)
    facts = list(zip(*(column.to_pylist() for column in columns), strict=True))
    for index in (sections.heading_blocks == INFERRED).nonzero()[0].tolist():
        start, end = starts[sections.start_units[index]], starts[sections.end_units[index]]
        text = structured.analysis.texts.data[start:end].tobytes().decode()
        own = (text, paths[index][-1], keywords[index], paths[index], int(sections.levels[index]))
        yield index, SectionToTitle(*own, *facts[documents[index]])


def _name_of(function: Any) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"


def _fingerprint(name: str, function: Any) -> str:
    """Covers the name, the source of the modules that hold it, and its `version` attribute."""
    digest = hashlib.sha256(f"{name} {getattr(function, 'version', None)!r}".encode())
    for holder in (name, _name_of(function)):
        with suppress(KeyError, OSError, TypeError):  # a notebook's cell has no source file
            digest.update(inspect.getsource(sys.modules[holder.partition(":")[0]]).encode())
    return digest.hexdigest()[:16]


def _one_line(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]
