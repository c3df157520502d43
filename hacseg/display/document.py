"""What the displays read of a `Segmentation`, which imports them."""

from typing import Protocol

from hacseg.pipeline.pieces import Section
from hacseg.settings import Settings
from hacseg.structure.tree import Tree


class SegmentedDocument(Protocol):
    doc_id: str
    title: str | None
    text: str
    unit: str
    unit_starts: list[int]
    boundaries: list[int]
    pages_without_text: list[int]
    settings: Settings

    @property
    def tree(self) -> Tree: ...

    @property
    def sections(self) -> list[Section]: ...

    @property
    def outline(self) -> list[Section]: ...

    @property
    def segments(self) -> list[Section]: ...
