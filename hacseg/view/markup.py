"""What all pages share. Each is one file, which may run its own script and load nothing."""

import base64
import hashlib
import json
from functools import cache
from importlib import resources
from typing import Any

from hacseg.display.contents import escaped

SIGNATURE = '<!DOCTYPE html>\n<html lang="en" data-generator="hacseg">\n'


def page(kind: str, title: str, body: str, data: Any) -> str:
    """A whole page around `body`, with the style and script of its `kind` and their `data`."""
    style, script = asset("page.css") + asset(f"{kind}.css"), asset("page.js") + asset(f"{kind}.js")
    policy = f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    # Without a "<", no text can close the element that holds it.
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    return f"""{SIGNATURE}<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escaped(title)}</title>
<style>{style}</style>
</head>
<body>
{body}
<script type="application/json" id="data">{payload}</script>
<script>{script}</script>
</body>
</html>
"""


@cache
def asset(name: str) -> str:
    return (resources.files("hacseg.view") / "assets" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
