"""A Word equation as a line of plain text."""

from hacseg.formats.notation import fraction, grouped, in_a_row, root, with_limits
from hacseg.formats.word.package import Element, M, W


def linear(element: Element, before: str = "") -> str:
    """The text of an equation or a part of one, which follows the text `before`."""
    name = element.tag.removeprefix(M)
    if name == "r":
        return "".join(node.text or "" for node in element.iter(f"{M}t", f"{W}t"))
    if name.endswith("Pr") or name in (f"{W}del", f"{W}moveFrom", "phant"):
        return ""

    def part(child: str) -> str:
        return "".join(map(linear, element.iterchildren(M + child)))

    def parts(child: str, separator: str) -> str:
        return separator.join(map(linear, element.iterchildren(M + child)))

    def symbol(property: str, default: str) -> str:
        found = element.find(f"{M}{name}Pr/{M}{property}")
        return default if found is None else found.get(f"{M}val", "")[:1]

    match name:
        case "f" if symbol("type", "") == "n":  # "noBar": a binomial coefficient
            return f"{part('num')} over {part('den')}"
        case "f":
            return fraction(before, part("num"), part("den"))
        case "rad":
            return root(part("e"), part("deg"))
        case "sSup" | "sSub" | "sSubSup":
            return with_limits(grouped(part("e")), part("sub"), part("sup"))
        case "sPre":
            return f"{with_limits('', part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return with_limits(part("e"), lower=part("lim"))
        case "limUpp":
            return with_limits(part("e"), upper=part("lim"))
        case "nary":
            return f"{with_limits(symbol('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            return symbol("begChr", "(") + parts("e", symbol("sepChr", "|")) + symbol("endChr", ")")
        case "func":
            argument = part("e")
            return part("fName") + " " * (argument[:1] != "(") + argument
        case "acc":
            return part("e") + symbol("chr", "\u0302")
        case "m":
            return parts("mr", "; ")
        case "mr":
            return parts("e", " ")
        case "eqArr":
            return parts("e", "; ").replace("&", "")
        case "oMathPara":
            return parts("oMath", "\n")
    return in_a_row(element.iterchildren("*"), linear, before)
