"""Syntax that CommonMark lacks: math, MDX, admonitions and templates.

The parser reads a copy of the text in which every line keeps its place and its length. In the copy,
math is fenced code, lines that no reader sees are blank, and what they indent is not indented.
"""

import re

_MAY_HAVE_EXTENSIONS = re.compile(
    rb"\n[ \t]*+(?:\$\$|\\\[|\\begin|[<{]|:::|!!!|\?\?\?|=== |import |export )"
)
_FENCE = re.compile(rb"(?:[-*+] +|\d+[.)] +)?(`{3,}(?=[^`]*$)|~{3,})")
_MATH = re.compile(
    rb"""(?: \$\$ [ \t\r]*\n (?:(?!\$\$|\n\#+[ ]).)*+ \$\$
           | \$\$ (?:(?!\$\$|\n\s*\n).)++ \$\$
           | \\\[ [ \t\r]*\n (?:(?!\\[][]|\n\s*\n).)*+ \\\]
           | \\begin\{(?P<name>[\w*]+)\} (?:(?!\\(?:begin|end)\{(?P=name)\}).){0,5000}+
             \\end\{(?P=name)\}
         ) [^\n]{0,40}(?=\n|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_BRACES = rb"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_COMPONENT = rb"""</?[A-Z][a-z][\w.]*(?:[^<>{}"]|"[^"]*+"|%s)*+>""" % _BRACES
_UNSEEN = re.compile(
    rb"""(?: (?:%s[ \t]*)++
           | (?:<(?:a|span|div)\s[^<>]*(?:/>|>[ \t]*</(?:a|span|div)>)[ \t]*)++
           | (?:</?(?!pre|code|script|style|textarea|h[1-6])[a-z][^<>]*>[ \t]*)++
             (?=\r?\n[ \t]*(?:\#+[ ]|```))
           | import\s+(?:(?:[\w*, ]|\{[^{}]*\})+?\sfrom\s+)?['"][^\n]*
           | export\s+(?:const|let|default|function)\s(?:[^\n{}]|%s)*+
           | \{/\* (?:(?!/\*|\*/).)*+ \*/\}
           | \{%% [^\n]* %%\} | \{\{[<%%] [^\n]* [>%%]\}\}
           | :::[^\n]* | (?:!!!|\?\?\?\+?)[ ]+[a-z][\w -]*(?:"[^\n]*")? | ===[ ]"[^\n]*"
         ) [ \t\r]*(?=\n|\Z)"""
    % (_COMPONENT, _BRACES),
    re.VERBOSE | re.DOTALL,
)
_LONGEST_MATCH = 20_000  # bytes
_BLANKS = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def as_commonmark(data: bytes) -> bytes:
    """The copy for the parser."""
    if not _MAY_HAVE_EXTENSIONS.search(b"\n" + data):
        return data
    copy = bytearray(data)
    fence = b""
    scopes = [(0, 0)]  # each one's indent, and how much of that the copy leaves out
    opener = -1  # the indent of an unseen line, if it is the last one read
    start = resume = 0
    for line in data.split(b"\n"):
        first, end = start, start + len(line)
        start = end + 1
        text = line.lstrip(b" ")
        if first < resume or not text.strip():
            continue
        indent = len(line) - len(text)
        if not fence:
            while indent < scopes[-1][0]:
                scopes.pop()
            if 0 <= opener < indent:
                scopes.append((indent, scopes[-1][1] + indent - opener))
        opener = -1
        shift = min(indent, scopes[-1][1])
        if shift:
            copy[first:end] = line[shift:].rstrip(b"\r").ljust(len(line))
        if fence:
            if text.startswith(fence) and not text.rstrip().strip(fence[:1]):
                fence = b""
        elif opening := _FENCE.match(text):
            fence = opening[1]
        elif text[0] in b"$\\":
            if math := _MATH.match(data, first + indent, first + _LONGEST_MATCH):
                resume = math.end()
                copy[first:resume] = _fenced(data[first:resume], indent - shift)
        elif text[0] in b"<{:!?=ie" and (indent == 0 or text[0] not in b"ie"):
            unseen = _UNSEEN.match(data, first + indent, first + _LONGEST_MATCH)
            if unseen and (indent - shift < 4 or not _follows_blank_line(data, first)):
                resume, opener = unseen.end(), indent
                copy[first:resume] = data[first:resume].translate(_BLANKS)
    return bytes(copy)


def _fenced(math: bytes, indent: int) -> bytes:
    """An empty code block of the same length, if there is room for one."""
    fence = b" " * indent + b"~~~"
    return (
        fence.ljust(len(math) - len(fence), b"\n") + fence if len(math) > 2 * len(fence) else math
    )


def _follows_blank_line(data: bytes, start: int) -> bool:
    """Only then can an indented line be code."""
    return data.endswith((b"\n\n", b"\n\r\n"), 0, start)
