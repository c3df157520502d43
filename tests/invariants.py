"""What must hold for every result, whatever the text and the settings."""

import itertools
import math


def check_document(document):
    text, segments = document.text, document.segments
    assert "".join(segment.text for segment in segments) == text
    assert [segment.start_unit for segment in segments[1:]] == document.boundaries
    assert len({section.section_id for section in document.sections}) == len(document.sections)
    assert sorted(document.tree.gaps) == list(range(1, len(document.unit_starts)))
    if text:
        _check_family(document.outline, None, 0, len(text))
    for section in document.sections:
        assert section.start_char == document.unit_starts[section.start_unit]
        assert 0 <= section.strength <= 1 and not math.isnan(section.strength)
        assert all(keyword in text for keyword in section.keywords)
        if section.children:
            assert len(section.children) > 1 or section.children[0].origin == "author"
            _check_family(section.children, section, section.start_char, section.end_char)


def _check_family(sections, parent, start, end):
    assert (sections[0].start_char, sections[-1].end_char) == (start, end)
    for earlier, later in itertools.pairwise(sections):
        assert (earlier.end_char, earlier.end_unit) == (later.start_char, later.start_unit)
    for section in sections:
        assert section.level == (parent.level + 1 if parent else 1)
        if section.origin == "inferred":
            precedes_subheading = parent and sections[1].origin == "author"
            assert (section.title == "") == bool(precedes_subheading)
            assert not parent or section.title.lower() != parent.title.lower() or not parent.title


def boundary_levels(document):
    """Each boundary with the level of the highest section that it opens."""
    return {s.start_unit: s.level for s in reversed(document.sections) if s.start_unit}
