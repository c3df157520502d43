"""Which of the paper's rules set each boundary."""

from hacseg.display.document import SegmentedDocument
from hacseg.structure.paper import CLIFF, NOTCH, boundary_rules

_NAMES = {NOTCH: "notch", CLIFF: "cliff"}


def rules_of(doc: SegmentedDocument) -> dict[int, str]:
    """`notch` or `cliff` for each boundary that a rule set. Only the paper's method uses them."""
    if doc.settings.method != "paper":
        return {}
    rules = boundary_rules(doc.tree, doc.settings.notch_size, doc.settings.cliff_share)
    written = {section.start_unit for section in doc.sections if section.origin == "author"}
    inferred = set(doc.boundaries) - written
    return {
        gap: _NAMES[rule]
        for gap, rule in zip(doc.tree.gaps.tolist(), rules.tolist(), strict=True)
        if gap in inferred and rule in _NAMES
    }
