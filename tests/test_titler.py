import pickle
import sys

import pytest
from conftest import ROOT

import hacseg
from hacseg.pipeline.segmenter import Segmenter

COFFEE = (ROOT / "samples" / "corpus" / "coffee.txt").read_text()
MODULE = "def shout(sections):\n    return [section.title.upper() for section in sections]\n"


def test_the_titler_renames_inferred_sections_everywhere():
    seen = []

    def titler(sections):
        seen.extend(sections)
        return [f" Part\n{len(seen) - len(sections) + n} " for n in range(len(sections))]

    tables = hacseg.segment_batch([COFFEE] * 40, titler=titler, max_chars=400, heading_prefix=True)
    assert tables.outline["title"].to_pylist() == [f"Part {n}" for n in range(len(seen))]
    assert tables.chunks["text"][0].as_py().startswith("Part 0")
    plain = hacseg.segment(COFFEE).sections
    assert [(s.text, s.title, s.level) for s in seen[: len(plain)]] == [
        (s.text, s.title, s.level) for s in plain
    ]


def test_authors_titles_stay_and_none_or_a_parents_title_keeps_ours():
    def titles(**settings):
        text = f"# Coffee\n\n{COFFEE}"
        document = hacseg.segment(text, format="markdown", subdivide_words=1, **settings)
        return [section.title for section in document.sections]

    assert len(titles()) > 2
    assert titles(titler=lambda sections: [None] * len(sections)) == titles()
    assert titles(titler=lambda sections: ["coffee"] * len(sections)) == titles()


@pytest.mark.parametrize(
    ("titler", "message"),
    [
        (lambda sections: 1 / 0, "failed: ZeroDivisionError"),
        (lambda sections: [], r"gave 0 titles for \d+ sections"),
        (lambda sections: None, "gave NoneType for"),
        (lambda sections: [7] * len(sections), "gave int, not a str"),
        ("no_colon", "module:function"),
        ("absent_module:titles", "cannot load the titler absent_module:titles"),
        ("math:pi", "not a function"),
    ],
)
def test_a_faulty_titler_is_a_clear_error(titler, message):
    with pytest.raises(hacseg.HacsegError, match=message):
        hacseg.segment_batch([COFFEE], titler=titler)


def test_a_named_titler_is_found_beside_the_user_and_its_source_is_fingerprinted(
    tmp_path, monkeypatch
):
    def loaded(source):
        (tmp_path / "my_titles.py").write_text(source)
        sys.modules.pop("my_titles", None)
        return Segmenter(hacseg.Settings(titler="my_titles:shout"))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    first = loaded(MODULE)
    assert hacseg.segment(COFFEE, titler="my_titles:shout").outline[0].title.isupper()
    assert pickle.loads(pickle.dumps(first)).fingerprints == first.fingerprints
    assert loaded(MODULE).fingerprints == first.fingerprints
    assert loaded(MODULE + "shout.version = 2\n").fingerprints != first.fingerprints
