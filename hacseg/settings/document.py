"""The settings that decide one document's result."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from hacseg.errors import SettingsError
from hacseg.settings.fields import check_fields, check_known, setting

FILE_FORMATS = (
    *("text", "markdown", "html", "docx", "pdf"),
    *("rst", "epub", "jats", "vtt", "srt", "email"),
)
ROW_FORMATS = ("parquet", "jsonl", "csv", "tsv")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What decides a document's result."""

    method: str = setting(
        "learned", "how the proximity of neighbours is judged", choices=("learned", "paper")
    )
    model: str | None = setting(None, "a model file from `hacseg train`")
    language: str = setting("auto", "ISO 639 code or English name, or auto to detect it")
    unit: str = setting(
        "auto",
        "the smallest piece of text that is never cut",
        choices=("auto", "paragraph", "line", "sentence"),
    )
    headings: bool = setting(True, "make the author's headings sections, marked up or not")
    subdivide_words: int = setting(
        1200,
        "divide an author's section if it has this many words, or `never`",
        at_least=0,
        named={"never": 0},
    )
    titler: str | Callable | None = setting(
        None, "your own function for inferred titles, as module:function"
    )
    granularity: float = setting(1.0, "2 gives twice as many segments, 0.5 half as many", above=0)
    n_segments: int | None = setting(None, "cut into exactly this many segments", at_least=1)
    max_levels: int = setting(3, "the most levels of inferred sections", at_least=1, at_most=100)
    tagger: str = setting(
        "lexicon", "how English content words are told from others", choices=("lexicon", "nltk")
    )
    notch_size: int = setting(
        1, "for the paper's method: a notch has more units than this on both sides", at_least=1
    )
    cliff_share: float = setting(
        0.2, "for the paper's method: a cliff's drop, as a share of the tree's height", at_least=0
    )

    max_chars: int | None = setting(None, "cut chunks of at most this many characters", at_least=1)
    max_tokens: int | None = setting(None, "cut chunks of at most this many tokens", at_least=1)
    tokenizer: str | None = setting(None, "a Hugging Face name or the path of a tokenizer.json")
    min_size: int | None = setting(None, "the smallest chunk wanted, in the cap's unit", at_least=0)
    overlap: int = setting(0, "how much of the previous chunk to repeat", at_least=0)
    heading_prefix: bool = setting(False, "open each chunk's text with its heading path")

    format: str | None = setting(
        None,
        "the input's format, where file names do not tell it",
        choices=(*FILE_FORMATS, *ROW_FORMATS, "table"),
    )
    extensions: tuple[str, ...] = setting((), "further extensions with their formats, as log=text")
    whole_page: bool = setting(False, "keep all of a web page, not only its main content")
    encoding: str | None = setting(
        None, "the encoding of files that are not Unicode or Windows-1252"
    )
    max_document_mb: float = setting(
        100.0, "refuse a document with more text than this", above=0, at_most=1000
    )

    def __post_init__(self) -> None:
        check_fields(self)
        for item in self.extensions:
            suffix, _, format = str(item).partition("=")
            if not suffix.strip(". ") or format.strip() not in (*FILE_FORMATS, *ROW_FORMATS):
                raise SettingsError(
                    f"extensions takes items such as log=text, not {item!r}; "
                    f"the formats are {', '.join((*FILE_FORMATS, *ROW_FORMATS))}"
                )

    @property
    def max_document_bytes(self) -> int:
        return int(self.max_document_mb * 1_000_000)

    @property
    def too_large(self) -> str:
        """The reason given for a document past the size limit."""
        return f"larger than the limit of {self.max_document_mb:g} MB (max_document_mb)"

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Settings":
        """Settings from a caller's keywords; an unknown one is refused with the nearest known."""
        if not keywords:
            return _DEFAULTS
        check_known(keywords, [field.name for field in fields(cls)])
        return cls(**keywords)


_DEFAULTS = Settings()
