"""Rendering the templates. Each page is one file, which may run its own script and load nothing."""

import base64
import hashlib
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from hacseg.display.contents import counted, printable
from hacseg.display.run_summary import facts_html, figures_html
from hacseg.store.output import Output

SIGNATURE = '<!DOCTYPE html>\n<html lang="en" data-generator="hacseg">\n'


def render(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def output_name(output: Output) -> str:
    """The last part of its path alone, since a URI may hold a password."""
    return Path(output.path.partition("?")[0].rpartition("@")[2]).resolve().name


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hacseg.view"),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters |= {"printable": printable, "counted": counted, "commas": "{:,}".format}
    environment.globals |= {
        "signature": Markup(SIGNATURE),
        "inline": _inline,
        "figures": lambda commit: Markup(figures_html(commit)),
        "facts": lambda commit: Markup(facts_html(commit)),
    }
    return environment


@cache
def _inline(*names: str) -> tuple[Markup, str]:
    """Some assets joined, and the hash by which the page's security policy allows them."""
    folder = resources.files("hacseg.view") / "assets"
    source = "".join((folder / name).read_text(encoding="utf-8") for name in names)
    digest = base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
    return Markup(source), f"'sha256-{digest}'"
