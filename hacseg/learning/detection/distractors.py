"""Lines that only look like headings, mixed into a document's pieces."""

import random
import re
from collections.abc import Sequence

from hacseg.learning.detection.layouts import TEXT, Example, Piece

_CAPTIONS = (
    "Figure",
    "Table",
    "Fig.",
    "FIGURE",
    "Abbildung",
    "Tabelle",
    "Tableau",
    "Рисунок",
    "図",
)
_MONTHS = ("January", "March", "June", "September", "November")
_IMPRINTS = (
    "Copyright © {year} {name}",
    "Copyright (C) {year} {name}, Inc.",
    "All Rights Reserved",
    "Version {number}",
    "{name} Release {number}",
    "Revision {number}, {date}",
    "University of {name}",
    "{name} Corporation",
    "by {name}",
    "{date}",
)
_DISPLAYS = ("/usr/{}/{}.conf", "$ {} --{}", "{}={}", "{}: {}@example.org", "https://{}.org/{}")
_SIGNS = ("* * *", "---", "Sincerely,", "Best regards,", "[Applause]", "[Illustration]", "THE END")


class Distractors:
    """`titles` are other documents' headings, and `verses` short poems and quotations."""

    def __init__(self, chance: random.Random, titles: Sequence[str], verses: Sequence[str]) -> None:
        self._chance, self._titles, self._verses = chance, titles, verses

    def mixed_in(self, pieces: list[Piece]) -> list[Piece]:
        chance = self._chance
        prose = [piece.text for piece in pieces if piece.level == TEXT and len(piece.text) > 40]
        if not prose:
            return pieces
        kinds = {self._figure: 0.2, self._table: 0.15, self._verse: 0.08, self._dialogue: 0.08}
        kinds |= {self._diagram: 0.1, self._display: 0.12, self._list: 0.04, self._sign: 0.05}
        for make, share in kinds.items():
            if chance.random() < share:
                label, at_end = chance.choice(_CAPTIONS), chance.random() < 0.25
                count = chance.randint(1, 2 + len(pieces) // 12)
                places = [
                    len(pieces) if at_end else chance.randint(1, len(pieces)) for _ in range(count)
                ]
                form = chance.random()
                for number, place in reversed(list(enumerate(sorted(places), 1))):
                    if pieces[place - 1].level == TEXT:
                        pieces[place:place] = make(f"{label} {number}", prose, form)
        if chance.random() < 0.18:
            pieces.insert(int(not pieces[0].level), self._contents(pieces))
        if chance.random() < (0.05 if pieces[0].level else 0.4):
            byline = [", ".join(self._name() for _ in range(chance.randint(1, 5))), self._date()]
            if chance.random() < 0.3:  # the head of a memo or a mail
                byline = ["\n".join(f"{self._name()}: {value}" for value in byline * 2)]
            place = int(not pieces[0].level)
            byline = self._title_page() if chance.random() < 0.4 else byline[: chance.randint(1, 2)]
            pieces[place:place] = [Piece(line) for line in byline]
        return pieces

    def speech(self, turns: list[str]) -> list[Piece]:
        """A transcript or a play, in which each speaker's name has a line of its own."""
        chance, form = self._chance, self._chance.choice(["{}", "{}:", "{}.", "{} ({})", "{1} {0}"])
        names = [self._name() for _ in range(chance.randint(2, 6))]
        names = [name.upper() for name in names] if chance.random() < 0.4 else names
        gap, pieces = chance.choice(["\n", "\n", "\n\n"]), []
        for index, turn in enumerate(turns):
            name = form.format(chance.choice(names), f"{index // 4:02}:{index % 4 * 15:02}")
            said = turn.partition(": ")[2] or turn
            pieces.append(Piece(name + gap + said[:1].upper() + said[1:], TEXT, True))
        return pieces

    def paginated(self, example: Example) -> Example:
        """With a footer and a header every so many lines."""
        chance, data = self._chance, example.text.encode()
        author, title, date = self._name(), chance.choice(self._titles), self._date()
        form = chance.choice(
            [
                f"\n\n{author:24}{'Informational':36}[Page {{}}]\n\f\n{title:52}{date}\n\n\n",
                f"\n{{}}\n\n\f{title}\n\n",
                f"\n{title.upper()} {{}}\n\n",
                f"Page {{}} of 40\n{title}\n",
                f"\n{author} - {title}\n\n{{}}\n\n",
            ]
        )
        levels: dict[int, int] = {}
        parts, start, added = [], 0, 0
        for page in range(1, len(data)):
            end = data.find(b"\n", start + 2500) + 1 or len(data)
            levels |= {at + added: n for at, n in example.levels.items() if start <= at < end}
            parts += [data[start:end], form.replace("{}", str(page)).encode()]
            start, added = end, added + len(parts[-1])
            if end == len(data):
                break
        return Example(b"".join(parts).decode(), levels)

    def _phrase(self, prose: list[str], least: int, most: int) -> str:
        words = self._chance.choice(prose).split()
        start = self._chance.choice([0, self._chance.randrange(len(words))])
        phrase = " ".join(words[start : start + self._chance.randint(least, most)]).strip(".,;:")
        return phrase[:1].upper() + phrase[1:]

    def _name(self) -> str:
        """Capitalised words from headings stand in for names."""
        words = re.findall(r"[^\W\d_]{3,}", " ".join(self._chance.choices(self._titles, k=4)))
        return " ".join(
            self._chance.choices(words or ["Speaker"], k=self._chance.randint(1, 2))
        ).title()

    def _date(self) -> str:
        return f"{self._chance.choice(_MONTHS)} {self._chance.randint(1985, 2026)}"

    def _title_page(self) -> list[str]:
        """Authors with their employers, and then lines such as a version and a copyright."""
        chance, lines = self._chance, []
        has_employers = chance.random() < 0.5
        for _ in range(chance.randint(0, 4)):
            lines += [f"{self._name()} {self._name()}", *[self._name()] * has_employers]
        return lines + [
            form.format(
                year=chance.randint(1985, 2026),
                name=self._name(),
                number=f"{chance.uniform(0, 12):.1f}",
                date=self._date(),
            )
            for form in chance.sample(_IMPRINTS, chance.randint(1, 4))
        ]

    def _diagram(self, label: str, prose: list[str], form: float) -> list[Piece]:
        """Boxes drawn in characters, with a caption centred below them."""
        indent, rule = " " * int(form * 7), ("+-" * 30 + "+", f"+{'-' * 59}+")[int(form * 100) % 2]
        rows = [f"|{self._phrase(prose, 1, 3):^59}|" for _ in range(self._chance.randint(1, 5))]
        boxes = indent + rule + "".join(f"\n{indent}{row}\n{indent}{rule}" for row in rows)
        caption = label + (": ", ". ")[int(form * 1000) % 2] + self._chance.choice(self._titles)
        return [Piece(boxes, TEXT, True), Piece(caption.center(72).rstrip(), TEXT, True)]

    def _display(self, label: str, prose: list[str], form: float) -> list[Piece]:
        """A sentence that is broken by paths or commands on lines of their own."""
        chance = self._chance
        pieces = [Piece(self._phrase(prose, 4, 18) + chance.choice(["", ":"]))]
        for size in [chance.randint(1, 6)] * (chance.random() < 0.3) + [40]:
            names = (self._name().replace(" ", "-").lower() for _ in range(2))
            shown = " " * int(form * 3) * 2 + chance.choice(_DISPLAYS).format(*names)
            pieces += [Piece(shown, TEXT, True), Piece(self._phrase(prose, size, size).lower())]
        return [*pieces[:-1], Piece(pieces[-1].text + ".")]

    def _figure(self, label: str, prose: list[str], form: float) -> list[Piece]:
        title = self._chance.choice([self._chance.choice(self._titles), self._phrase(prose, 4, 16)])
        legend = [Piece(self._chance.choice(prose))] * (int(form * 100) % 2)
        if form < 0.35:
            return [Piece(label), Piece(title + "." * (form < 0.1)), *legend]
        if form < 0.5:
            return [Piece(label), Piece(f"{title}. {self._chance.choice(prose)}")]
        return [Piece(label + (". ", ": ", " ", " - ")[int(form * 1000) % 4] + title), *legend]

    def _table(self, label: str, prose: list[str], form: float) -> list[Piece]:
        chance, columns = self._chance, self._chance.randint(2, 5)
        rows = [[self._phrase(prose, 1, 2) for _ in range(columns)]]
        for _ in range(chance.randint(2, 9)):
            numbers = [f"{chance.expovariate(0.02):.{int(form * 3)}f}" for _ in range(columns)]
            cells = numbers if int(form * 100) % 3 else [self._phrase(prose, 1, 4) for _ in numbers]
            rows.append([self._phrase(prose, 1, 3), *cells[1:]])
        between = ("\t", " ", " | ", "   ", "\n", "\n\n", "\t")[int(form * 1000) % 7]
        gap = "\n\n" if between == "\n\n" or int(form * 10_000) % 3 == 0 else "\n"
        table = Piece(gap.join(between.join(row) for row in rows), TEXT, True)
        return [*self._figure(label, prose, form)[:2] * (chance.random() < 0.7), table]

    def _list(self, label: str, prose: list[str], form: float) -> list[Piece]:
        count = self._chance.randint(3, 8)
        items = self._chance.choices(self._titles, k=count)
        items = items if form < 0.5 else [self._phrase(prose, 2, 9) for _ in items]
        return [Piece(self._phrase(prose, 3, 14) + ":"), Piece("\n".join(items))]

    def _verse(self, label: str, prose: list[str], form: float) -> list[Piece]:
        return [Piece(self._chance.choice(self._verses).expandtabs(int(form * 5)), TEXT, True)]

    def _dialogue(self, label: str, prose: list[str], form: float) -> list[Piece]:
        opening, closing = (('"', '"'), ("“", "”"), ("'", "'"), ("— ", ""), ("«", "»"))[
            int(form * 5)
        ]
        return [
            Piece(opening + self._phrase(prose, 1, 9) + self._chance.choice(".?!") + closing)
            for _ in range(self._chance.randint(1, 5))
        ]

    def _sign(self, label: str, prose: list[str], form: float) -> list[Piece]:
        return [Piece(_SIGNS[int(form * len(_SIGNS))])]

    def _contents(self, pieces: list[Piece]) -> Piece:
        chance, counts, lines = self._chance, [0] * 10, []
        leader = chance.choice(["", "", " ", "\t", " . . . . . . . . ", "........................"])
        is_numbered, indent = chance.random() < 0.6, " " * chance.choice([0, 0, 2, 3])
        opening = chance.choice(["", "", "\n"])  # a blank line before each chapter
        for page, (title, level, _) in enumerate(piece for piece in pieces if 0 < piece.level < 4):
            counts[level - 1 :] = [counts[level - 1] + 1] + [0] * (10 - level)
            number = (".".join(map(str, counts[:level])) + ". ") * is_numbered
            lines.append(
                opening * (level == 1)
                + indent * level
                + number
                + title
                + (leader and f"{leader}{page + 2}")
            )
        return Piece(
            chance.choice(["\n", "\n", "\n\n"]).join(lines).lstrip("\n") or "Contents", TEXT, True
        )
