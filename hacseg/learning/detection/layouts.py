"""Labelled documents written out as plain text, in the many ways that people and programs do."""

import random
import re
from typing import NamedTuple

TITLE, TEXT = 0, -1  # the levels of pieces that are not headings


class Piece(NamedTuple):
    text: str
    level: int = TEXT
    is_verbatim: bool = False  # its lines are neither wrapped nor marked as a list


class Example(NamedTuple):
    """A text, and the level of each heading by the byte at which its line's text starts."""

    text: str
    levels: dict[int, int]


_LABELS = {
    "en": ("Chapter", "Article", "Section", "Part", "Clause", "Step", "Item", "Rule", "Book", "§"),
    "de": ("Kapitel", "Artikel", "Abschnitt", "Teil", "§"),
    "fr": ("Chapitre", "Article", "Titre"),
    "es": ("Capítulo", "Artículo", "Sección"),
    "it": ("Capitolo", "Articolo", "Art."),
    "ru": ("Глава", "Статья", "Раздел"),
    "ja": ("第{}章", "第{}条"),
    "zh": ("第{}章", "第{}条", "第{}节"),
    "ko": ("제{}장", "제{}조"),
}
_ROMAN = [tens + ones for tens in ("", "X", "XX", "XXX") for ones in ["", *"I II III IV V VI VII VIII IX".split()]]  # fmt: skip  # noqa: E501, SIM905
_SPELLED = "Zero One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve".split()  # noqa: SIM905
_RULES = "=-~^+*_#`'\".:─━═"
_SCHEMES = {
    **{"bare": 42, "decimal": 16, "outline": 5, "labelled": 11, "underlined": 8},
    **{"capitals": 7, "markdown": 6, "wiki": 3, "bold": 2, "colon": 2},
}


class Layout:
    """One document's habits, drawn at random."""

    def __init__(self, chance: random.Random, language: str, is_extracted: bool) -> None:
        self._chance, pick = chance, chance.choice
        self.scheme = chance.choices(list(_SCHEMES), list(_SCHEMES.values()))[0]
        self.width = pick([0, 0, 0, 0, chance.randint(58, 80), 72, chance.randint(75, 105)])
        self.width //= 2 if language in ("ja", "zh") else 1
        self.gap = pick(["\n\n", "\n\n", "\n\n", "\n", "\n"])
        self.before = pick([self.gap] * 5 + ["\n\n", "\n\n\n", "\n\n\n\n\n"])
        self.after = pick([self.gap] * 4 + ["\n"])
        if self.width and chance.random() < 0.07:  # as text browsers write some headings
            self.gap, self.before, self.after = "\n\n", "\n", "\n\n"
        self._indent = " " * pick([0, 0, 0, 3, 3, 4, 7]) * bool(self.width)
        self._opening = " " * pick([0, 0, 2, 4] if self.gap == "\n" else [0, 0, 0, 0, 2, 5])
        self._is_centred = bool(self.width) and chance.random() < 0.1
        self._bullet = pick(["", "", "", "", "- ", "* ", "• ", "{}. ", "{}) ", "({}) ", "  o "])
        self._item_gap = pick(["\n", "\n", "\n", "\n", self.gap])
        self._deepest = pick([1, 2, 9, 9, 9])  # the level down to which the scheme applies
        self._shouts = self.scheme == "capitals" or chance.random() < 0.08
        self._closer, self._space = pick(["", "."]), pick([" ", " ", " ", "  ", "\t", "\xa0"])
        self._label = pick(_LABELS.get(language, _LABELS["en"]))
        self._numerals = pick(["decimal", "decimal", "decimal", "roman", "spelled"])
        self._joiner = pick([" ", ". ", ": ", " - ", " – ", "\n", ".\n", None])
        self._rules = chance.sample(_RULES, 8) if chance.random() < 0.45 else list(_RULES)
        self._slack, self._closes = pick([0, 0, 0, 0, 2, 40]), chance.random() < 0.15
        self._counts = [pick([0, 0, 0, 0, -1, chance.randint(0, 12)])] + [0] * 9
        self._numbers_clauses = self.scheme in ("decimal", "labelled") and chance.random() < 0.2
        self._clauses = 0
        self._ending = pick([""] * 6 + ["."]) if self.scheme not in ("markdown", "wiki") else ""
        steps = pick([(0, 0)] * 5 + [(2, 0), (len(self._indent), 0), (0, 2), (0, 3), (1, 0)])
        self._margins = [" " * (steps[0] + steps[1] * level) for level in range(-1, 9)]
        self._top_rule = pick([""] * 14 + ["=" * 72 + "\n", "-" * 60 + "\n\n", "_" * 70 + "\n\n"])
        self._hanging = " " * pick([0, 0, 2, 3, 4])
        if is_extracted:
            self._ending, self._margins, self._top_rule = "", [""] * 10, ""
            self.scheme, self.width, self._indent, self._opening = "bare", 0, "", ""
            self.gap = self.before = self.after = pick(["\n", "\n\n"])
            self._bullet, self._item_gap, self._closes = "", "\n", False
            self._shouts = self._is_centred = self._numbers_clauses = False

    def heading(self, title: str, level: int, is_numbered: bool) -> str:
        """The heading's line or lines."""
        if self._shouts and level <= 1:
            title = title.upper()
        if level and title[-1].isalnum() and (self._ending or self._chance.random() < 0.005):
            title += "."
        if level and is_numbered and level <= self._deepest and not title[0].isdigit():
            level = min(level, 6)
            self._counts[level - 1 :] = [self._counts[level - 1] + 1] + [0] * (10 - level)
            title, self._clauses = self._numbered(title, level), 0
        if self.scheme == "markdown":
            marks = "#" * min(level + 1, 6)
            return f"{marks} {title}" + f" {marks}" * self._closes
        if self.scheme == "wiki" and level:
            return f"{'=' * (level + 1)} {title} {'=' * (level + 1)}"
        if self.scheme in ("bold", "colon") and level:
            return f"**{title}**" if self.scheme == "bold" else f"{title}:"
        if self.scheme == "underlined" and level <= self._deepest:
            rule = self._rules[min(level, 7)] * max(len(title) + self._slack % 40, self._slack, 3)
            return f"{rule}\n" * (self._closes and level <= 1) + f"{title}\n{rule}"
        title = self._margins[min(level, 9)] + self._wrapped(title, "").lstrip()
        return title.center(self.width).rstrip() if self._is_centred and level <= 1 else title

    def above(self, level: int) -> str:
        """What stands between a heading and the text before it."""
        before = self.gap if level > 1 and len(self.before) < len(self.gap) else self.before
        return before + self._top_rule * (level == 1 and self.scheme != "underlined")

    def body(self, piece: Piece) -> str:
        if piece.is_verbatim:
            return piece.text
        if "\n" not in piece.text:
            self._clauses += 1
            clause = f"{self._counts[0]}.{self._clauses} " * self._numbers_clauses
            return self._wrapped(self._opening + clause + piece.text, self._indent)
        if "\n " in piece.text or self._chance.random() < 0.2:  # code, or a table
            return f"```\n{piece.text}\n```" if self.scheme == "markdown" else piece.text
        items = enumerate(piece.text.split("\n"), 1)
        return self._item_gap.join(
            self._wrapped(self._bullet.format(number) + item, self._indent, self._hanging)
            for number, item in items
        )

    def _numbered(self, title: str, level: int) -> str:
        count = self._counts[level - 1]
        decimal = ".".join(map(str, self._counts[:level])) + self._closer + self._space
        if self.scheme == "outline":
            letter = chr(ord("A") + (count - 1) % 26)
            number = (_ROMAN[count % 40 or 1], letter, count, letter.lower())[min(level, 4) - 1]
            return f"{number}.{self._space}{title}"
        if self.scheme == "labelled" and level == 1:
            numerals = {"roman": _ROMAN, "spelled": _SPELLED}.get(self._numerals, [])
            if "{}" in self._label:
                numerals = list("〇一二三四五六七八九十") * bool(numerals and "第" in self._label)
            number = numerals[count] if count < len(numerals) else count
            label = self._label.format(number) if "{}" in self._label else f"{self._label} {number}"
            label = label.upper() if self._shouts else label
            return label if self._joiner is None else label + self._joiner + title
        is_decimal = self.scheme in ("decimal", "labelled") or (self._closes and self._slack)
        return decimal + title if is_decimal else title

    def _wrapped(self, text: str, indent: str, hanging: str = "") -> str:
        if not self.width:
            return text
        room = self.width - len(indent + hanging)
        lines = re.findall(rf".{{1,{room}}}(?: +|$)|.{{{room}}}", text)
        return indent + f"\n{indent}{hanging}".join(line.rstrip() for line in lines)


def written_out(pieces: list[Piece], layout: Layout, chance: random.Random) -> Example:
    """The pieces as one text. A first and a last heading may go without a number."""
    headings = [index for index, piece in enumerate(pieces) if piece.level == 1]
    unnumbered = {
        *headings[: chance.choice([0, 0, 1, 2])],
        *headings[-1:] * (chance.random() < 0.3),
    }
    parts, levels, size = [], {}, 0
    for index, piece in enumerate(pieces):
        if index:
            is_gap = piece.level == TEXT == pieces[index - 1].level
            parts.append(
                layout.gap
                if is_gap
                else layout.after
                if piece.level < 0
                else layout.above(piece.level)
            )
            size += len(parts[-1])
        if piece.level == TEXT:
            parts.append(layout.body(piece))
        else:
            parts.append(layout.heading(piece.text, piece.level, index not in unnumbered))
            levels[size + len(parts[-1]) - len(parts[-1].lstrip(" "))] = piece.level
        size += len(parts[-1].encode())
    return Example("".join(parts), levels)
