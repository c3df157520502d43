"""MathML as a line of plain text."""

from selectolax.lexbor import LexborNode

from hacseg.formats.html.nodes import ancestor_ids
from hacseg.formats.notation import fraction, in_a_row, root, with_limits

_DEEPEST = 50
_ROWS = ("math", "mrow", "mstyle", "mtd", "msqrt")
_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0304", "‾": "\u0304", "→": "\u20d7"}
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))  # such as "invisible times"
_SPACED_OPERATORS = frozenset("=<>≤≥≠≈≡→×")


def write_formulas(formulas: list[LexborNode]) -> None:
    """Replace each `<math>` element by its text."""
    nests = ancestor_ids(formulas)
    for formula in (formula for formula in formulas if formula.mem_id not in nests):
        text = _linear(formula, 0).translate(_INVISIBLE)
        wrapper = formula.parent
        # Wikipedia hides the MathML and shows a picture of it.
        if wrapper is not None and "mathml" in (wrapper.attributes.get("class") or "").lower():
            formula = wrapper
        formula.replace_with(f" {text} " if formula.attributes.get("display") == "block" else text)


def _linear(element: LexborNode, depth: int, before: str = "") -> str:
    tag = element.tag or ""
    if tag.startswith("annotation") or tag == "mphantom":
        return ""
    children = [child for child in element.iter() if child.is_element_node]
    if not children or depth > _DEEPEST:
        text = element.text()
        if tag == "mspace" or tag == "mtext":
            return text or " "
        return f" {text.strip()} " if text.strip() in _SPACED_OPERATORS else text.strip()
    if tag in _ROWS:
        row = in_a_row(children, lambda child, last: _linear(child, depth + 1, last), before)
        return root(row) if tag == "msqrt" else row
    parts = [_linear(child, depth + 1) for child in children]
    first, second, third, *_ = *parts, "", ""
    match tag:
        case "mfrac":
            return fraction(before, first, second)
        case "mroot":
            return root(first, second)
        case "mover" if len(second := second.strip()) == 1 and not second.isalnum():  # an accent
            return first + _ACCENTS.get(second, second)
        case "msup" | "mover":
            return first + second if second in "′″*" else with_limits(first, upper=second)
        case "msub" | "munder":
            return with_limits(first, second)
        case "msubsup" | "munderover":
            return with_limits(first, second, third)
        case "mfenced":
            opening, closing = element.attrs.get("open", "("), element.attrs.get("close", ")")
            return f"{opening or ''}{', '.join(parts)}{closing or ''}"
        case "mtable":
            return "; ".join(parts)
        case "mtr" | "mlabeledtr":
            return " ".join(parts)
    return "".join(parts)
