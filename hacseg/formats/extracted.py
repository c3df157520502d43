"""The text of a page or a Word file, put together block by block."""

from hacseg.text.document import Block, BlockKind, Document


class ExtractedText:
    """Joins blocks with blank lines and remembers where each starts."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._blocks: list[Block] = []
        self._length = 0

    def add(self, text: str, kind: int = BlockKind.PROSE, level: int = 0) -> None:
        if not text or text.isspace():
            return
        if kind == BlockKind.HEADING:
            text = " ".join(text.split())
            self._blocks.append(Block(self._length, kind, level, text))
        elif kind != BlockKind.PROSE or not self._blocks or self._blocks[-1].kind != kind:
            self._blocks.append(Block(self._length, kind))
        self._texts.append(text)
        self._length += len(text) + 2

    def document(self) -> Document:
        return Document("\n\n".join(self._texts), self._blocks)
