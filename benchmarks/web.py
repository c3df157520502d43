"""The main content of saved web pages: its quality and speed beside trafilatura's.

python -m benchmarks.web --data DATA
"""

import argparse
import gzip
import json
import re
from statistics import mean

import trafilatura

from benchmarks.texts import add_data_argument
from benchmarks.timing import cpu_seconds
from hacseg.formats import parse_text
from hacseg.settings import Settings

READERS = {
    "hacseg": lambda page: parse_text(page, "html").text,
    "hacseg, whole_page": lambda page: parse_text(page, "html", Settings(whole_page=True)).text,
    "trafilatura": lambda page: trafilatura.extract(page, include_comments=False) or "",
}


def trigrams(text):
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], strict=False))


def precision_and_recall(text, expected):
    found, wanted = trigrams(text), trigrams(expected)
    shared = len(found & wanted)
    return shared / max(len(found), 1), shared / len(wanted)


def report_web(data):
    with gzip.open(data / "web" / "pages.jsonl.gz") as lines:
        pages = [json.loads(line) for line in lines]
    markups = [page["html"] for page in pages]
    megabytes = sum(len(markup.encode()) for markup in markups) / 1e6
    print("| reader | precision | recall | MB of HTML a CPU second |\n" + "| --- " * 4 + "|")
    for name, read in READERS.items():
        scores = [precision_and_recall(read(page["html"]), page["text"]) for page in pages]
        precision, recall = map(mean, zip(*scores, strict=True))
        seconds = cpu_seconds(lambda read: list(map(read, markups)), read)
        print(f"| {name} | {precision:.3f} | {recall:.3f} | {megabytes / seconds:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    report_web(parser.parse_args().data)
