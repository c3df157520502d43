"""Collections of labelled documents, from labelled files and from any documents with headings."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hacseg.errors import InputError
from hacseg.formats import format_of, list_files, read_file
from hacseg.learning.labelled import Collections, Heading, Labelled, Name, read_json_lines
from hacseg.settings import Settings
from hacseg.structure.headings import heading_depths
from hacseg.text.batches import conformed
from hacseg.text.blocks import blocks_of, visible_words
from hacseg.text.buffers import strings_of
from hacseg.text.detection import language_of
from hacseg.text.document import Block, BlockKind, Document
from hacseg.text.inputs import batch_of
from hacseg.text.languages import KNOWN_LANGUAGES, language_code
from hacseg.text.units import find_units

_HEADED_FORMATS = ("markdown", "html", "docx", "rst", "epub", "jats")
_LONGEST_PREAMBLE = 2  # units before a title, such as a logo and badges
_TITLE_SPAN = 0.75  # of the units


def read_collections(paths: Iterable[str], settings: Settings) -> Collections:
    """Each labelled file is a collection, and so are the headed documents under each path.

    Documents with no heading inside them are left out.
    """
    paths, language = list(paths), language_code(settings.language)
    collections: Collections = {}
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"there is no file or folder {path}")
        for file in list_files(path) if path.is_dir() else [path]:
            if file != path and file.suffix.lower() == ".json":
                continue  # folders of documents often hold settings and the like
            if (settings.format or format_of(file)) == "jsonl":
                name = file.name.lower().removesuffix(".gz").rpartition(".")[0] or file.name
                name = re.sub(r"_\d+$", "", name)  # the shards of one collection
                documents = list(read_json_lines(file, _language_in(name) or language))
            else:
                name, documents = path.resolve().name, _read_headed(file, language, settings)
            if headed := [_with_language(each) for each in documents if each.boundaries()]:
                collections.setdefault(Name(str(path), name), []).extend(headed)
    if not collections:
        raise InputError(
            f"found no document with headings in {', '.join(paths)}: "
            "give Markdown, HTML or Word files, or labelled JSON Lines"
        )
    return collections


def _with_language(document: Labelled) -> Labelled:
    """With a language's code in place of `auto`."""
    return document._replace(language=language_of("\n".join(document.units), document.language))


def _language_in(name: str) -> str | None:
    """`de` for a file named like `wikipedia_de`."""
    ending = name.rpartition("_")
    return ending[2] if ending[1] and ending[2] in KNOWN_LANGUAGES else None


def _read_headed(file: Path, language: str, settings: Settings) -> list[Labelled]:
    if (settings.format or format_of(file)) not in _HEADED_FORMATS:
        return []
    try:
        return [hide_headings(read_file(file, settings), str(file), language)]
    except InputError as error:
        print(f"hacseg: left out {file}: {error}", file=sys.stderr)
        return []


def hide_headings(document: Document, name: str, language: str) -> Labelled:
    """The document's units without its headings, which become the labels."""
    text, blocks, marks = "", [], []
    blocks_given = [Block(0), *document.blocks]
    ends = [*(block.start for block in blocks_given[1:]), len(document.text)]
    for block, end in zip(blocks_given, ends, strict=True):
        body = document.text[block.start : end]
        if block.kind == BlockKind.HEADING:
            marks.append((len(text), block))
        elif block.kind != BlockKind.HIDDEN and body.strip():
            blocks.append(block._replace(start=len(text)))
            text += body.strip() + "\n\n"
    starts = _unit_starts(Document(text, blocks))
    units = [
        text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]
    headings = [
        Heading(int(np.searchsorted(starts, at)), block.level, block.title) for at, block in marks
    ]
    title = document.properties.title
    while headings and _opens_with_title(headings, len(units)):
        title, headings = title or headings[0].title, headings[1:]
    return Labelled(name, language, "paragraph", units, _renumbered(headings), title)


def _unit_starts(document: Document) -> list[int]:
    batch = conformed(batch_of([document]))
    texts = strings_of(batch["text"])
    blocks = blocks_of(texts, batch["blocks"])
    return find_units(texts, blocks, visible_words(texts, blocks), "auto")[0].start_chars.tolist()


def _opens_with_title(headings: list[Heading], units: int) -> bool:
    """Whether the first heading names the whole document, and its subheadings are the top level.

    It need not span all of it: a closing "Summary" or "Licence" is often set at the title's level.
    """
    first, *others = headings
    end = next((other.start for other in others if other.level <= first.level), units)
    has_subheadings = bool(others) and others[0].level > first.level
    if not has_subheadings:
        return not others and not first.start
    return first.start <= _LONGEST_PREAMBLE and end - first.start >= _TITLE_SPAN * units


def _renumbered(headings: list[Heading]) -> list[Heading]:
    """Levels as depths from 1."""
    depths = heading_depths(
        np.zeros(len(headings), np.int64), np.array([h.level for h in headings], np.int8)
    )
    return [
        heading._replace(level=depth)
        for heading, depth in zip(headings, depths.tolist(), strict=True)
    ]
