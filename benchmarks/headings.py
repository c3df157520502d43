"""How well headings are found in plain text, and how many are claimed where there are none.

python -m benchmarks.headings --data DATA
"""

import argparse
import gzip
import json
import textwrap

import hacseg
from benchmarks.texts import add_data_argument, each_article, plain

_HEADED = ("wikipedia_en", "wikipedia_de", "peps", "pmc", "openstax", "workplace", "terms", "talks")
_LAYOUTS = {"blank lines": ("\n\n", 0), "line ends": ("\n", 0), "wrapped": ("\n\n", 72)}


def written_out(document, gap, width):
    """The text, each heading's place and title, and the places of the top-level ones."""
    text, headings, tops = "", set(), set()
    for index, unit in enumerate(document.units):
        place = len(text)
        for heading in document.headings:
            if heading.start == index and heading.title:
                headings.add((place, " ".join(heading.title.split())))
                tops |= {place} if heading.level == 1 else set()
                text += (textwrap.fill(heading.title, width) if width else heading.title) + gap
        lines = unit.split("\n")
        text += "\n".join(textwrap.fill(line, width) if width else line for line in lines) + gap
    return text, headings, tops


def f1(found, wanted):
    return 2 * len(found & wanted) / max(len(found) + len(wanted), 1)


def scores(documents, gap, width):
    texts, headings, tops = zip(*(written_out(one, gap, width) for one in documents), strict=True)
    outline = hacseg.segment_batch(texts).outline.to_pylist()
    found = {
        (int(s["doc_id"]), s["start_char"], s["title"]) for s in outline if s["origin"] == "author"
    }
    found_tops = {
        (int(s["doc_id"]), s["start_char"]) for s in outline if s["level"] == 1 and s["start_char"]
    }
    wanted = {(index, *heading) for index, own in enumerate(headings) for heading in own}
    wanted_tops = {(index, place) for index, own in enumerate(tops) for place in own if place}
    return f"{f1(found, wanted):.3f} / {f1(found_tops, wanted_tops):.3f}"


def false_headings(texts):
    return hacseg.segment_batch(texts).outline["origin"].to_pylist().count("author") / len(texts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    data = parser.parse_args().data
    print(f"| F1 of headings / of the top level | {' | '.join(_LAYOUTS)} |\n{'| --- ' * 4}|")
    for name in _HEADED:
        documents = list(each_article(data, f"dev/{name}.jsonl.gz"))
        print(f"| {name} | {' | '.join(scores(documents, *one) for one in _LAYOUTS.values())} |")
    unheaded = {
        name: list(plain(each_article(data, f"dev/{name}.jsonl.gz")))
        for name in ("meetings", "openstax", "wikipedia_en")
    }
    with gzip.open(next(data.glob("retrieval/*tale*"))) as lines:
        unheaded["fairy tales"] = [json.loads(line)["text"] for line in lines]
    print("\n| without headings | false ones a document |\n| --- | --- |")
    for name, texts in unheaded.items():
        print(f"| {name} | {false_headings(texts):.2f} |")


if __name__ == "__main__":
    main()
