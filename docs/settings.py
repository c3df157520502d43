"""Write the reference of settings from their declarations: python -m docs.settings"""

from dataclasses import fields
from pathlib import Path

from hacseg.settings import JobSettings, Settings

PAGE = Path(__file__).with_suffix(".md")
_OPENING = """# Settings

This page is generated from the code by `python -m docs.settings`. Each setting is a key in a TOML
file, and a flag with `-` in place of `_`. A setting that is true or false has two flags, such as
`--headings` and `--no-headings`. The settings of a document are also keywords of `segment` and
`segment_batch`.
"""
_LIMITS = {"at_least": "at least", "above": "above", "at_most": "at most"}


def reference():
    lines = [_OPENING]
    for title, kind in (("A document", Settings), ("A job", JobSettings)):
        lines += [f"## {title}\n", "| Setting | Default | Meaning | Values |", "| --- " * 4 + "|"]
        lines += [*map(_row, fields(kind)), ""]
    return "\n".join(lines)


def _row(setting):
    notes, default = setting.metadata, setting.default
    values = [f"{words} {notes[name]}" for name, words in _LIMITS.items() if name in notes]
    values += [f"`{name}`" for name in (*notes.get("choices", ()), *notes.get("named", ()))]
    values += ["a list"] * (default == ())
    shown = "" if default in (None, ()) else f"`{str(default).lower()}`"
    meaning = notes["help"][0].upper() + notes["help"][1:]
    return f"| `{setting.name}` | {shown} | {meaning}. | {', '.join(values)} |"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
