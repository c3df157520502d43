"""The speech in WebVTT and SRT files, with the time of each cue."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

import webvtt

from hacseg.errors import InputError
from hacseg.formats.extracted import collapsed
from hacseg.text.document import SPOKEN_PROSE, Block, Cue, Document, Properties

_SHORTEST_PARAGRAPH, _LONGEST_PARAGRAPH = 150, 600  # characters
_PAUSE = 2.0  # seconds
_SENTENCE_END = re.compile(r"[.!?…。！？؟।][\"'”’»)\]]?$")
# The end of a sentence. A short word before a full stop may be an abbreviation.
_INNER_STOP = re.compile(
    r"[.?!。！？](?:(?:(?<=[^\W\dA-Z]{4}\.)|(?<=[?!])) (?![a-z])|(?<=[。！？])\b)"
)
_GAP_IN_CUE = re.compile(r"\n\n++(?!(?:.*\n)?.*-->|NOTE|STYLE|REGION|\d+$)", re.MULTILINE)
_MARKUP = re.compile("[<&{]")
_ROLLING_GAP = 0.1  # seconds


class _Speech(NamedTuple):
    text: str
    speaker: str | None
    start: float
    end: float


def parse_subtitles(text: str, format: str) -> Document:
    """Cues are joined into paragraphs, which end at a new speaker or, once long, at a stop."""
    if not text.strip():
        return Document("")
    captions = _parse(text.lstrip(), format)
    speeches = list(_speeches(captions))
    names_speakers = len({speech.speaker for speech in speeches} - {None}) > 1
    parts: list[str] = []
    cues = []
    length = paragraph_start = 0
    last = None
    for speech in speeches:
        if last:
            is_break = _ends_paragraph(last, speech, length - paragraph_start)
            parts.append("\n\n" if is_break else " ")
            length += len(parts[-1])
            paragraph_start = length if is_break else paragraph_start
        cues.append(Cue(length, speech.start, speech.end))
        text = speech.text
        wanting = max(0, _SHORTEST_PARAGRAPH - length + paragraph_start)
        if wanting < len(text) and (stop := _INNER_STOP.search(text, wanting)):
            text = f"{text[: stop.start() + 1]}\n\n{text[stop.end() :]}"
            paragraph_start = length + stop.end()
        is_turn = names_speakers and speech.speaker and speech.speaker != (last and last.speaker)
        parts.append(f"{speech.speaker}: {text}" if is_turn else text)
        length += len(parts[-1])
        last = speech
    blocks = [Block(0, level=SPOKEN_PROSE)] if parts else []
    return Document("".join(parts), blocks, properties=Properties(cues=cues))


def _parse(text: str, format: str) -> webvtt.WebVTT:
    """The library passes over what it cannot read, which must not be speech."""
    captions = webvtt.from_string(text, format=format)
    for issue in captions.parse_issues:
        if any("-->" in line for line in issue.lines[:-1]):
            raise InputError(f"the times of the cue at line {issue.line} cannot be read")
    if captions.parse_issues:
        lines = "\n".join(line.rstrip() for line in text.splitlines())
        return webvtt.from_string(_GAP_IN_CUE.sub("\n", lines), format=format)
    return captions


def _speeches(captions: webvtt.WebVTT) -> Iterator[_Speech]:
    """Each cue's new lines. Rolling captions show the last cue's lines again."""
    shown: list[str] = []
    shown_until = 0.0
    for caption in captions.captions:
        start, end = caption.start_in_milliseconds / 1000, caption.end_in_milliseconds / 1000
        lines, speaker = caption.lines, None
        if _MARKUP.search(raw := " ".join(lines)):  # the library takes long to find none
            lines = html.unescape(caption.text).split("\n")
            speaker = caption.voice if "<v" in raw else None
        lines = list(filter(None, map(collapsed, lines)))
        repeated = _overlap(shown, lines) if start - shown_until < _ROLLING_GAP else 0
        if lines[repeated:]:
            yield _Speech(" ".join(lines[repeated:]), speaker, start, end)
        shown, shown_until = lines, end


def _overlap(shown: list[str], lines: list[str]) -> int:
    if not lines or lines[0] not in shown:
        return 0
    counts = range(min(len(shown), len(lines), 4), 0, -1)
    return next((count for count in counts if shown[-count:] == lines[:count]), 0)


def _ends_paragraph(last: _Speech, speech: _Speech, length: int) -> bool:
    if speech.text.startswith(">>") or (speech.speaker and speech.speaker != last.speaker):
        return True
    is_stop, is_pause = (
        bool(_SENTENCE_END.search(last.text[-2:])),
        speech.start - last.end >= _PAUSE,
    )
    if is_stop and is_pause:
        return True
    return length >= (_SHORTEST_PARAGRAPH if is_stop or is_pause else _LONGEST_PARAGRAPH)
