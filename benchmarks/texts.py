"""The benchmarks' texts, from the labelled data."""

import itertools
from pathlib import Path

from hacseg.learning.labelled import read_json_lines

NOTE_CHARACTERS, ARTICLES_IN_A_BOOK = 500, 33


def add_data_argument(parser):
    parser.add_argument("--data", type=Path, required=True, help="the labelled data's folder")


def each_article(data, pattern="train/wikipedia_en_*"):
    paths = sorted(data.glob(pattern))
    if not paths:
        raise SystemExit(f"no {pattern} in {data}")
    return (article for path in paths for article in read_json_lines(path, "en"))


def plain(articles):
    return ("\n\n".join(article.units) for article in articles)


def megabytes(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def first_megabytes(texts, limit):
    """Texts are repeated if they are too few."""
    chosen = []
    for text in itertools.cycle(texts):
        chosen.append(text)
        limit -= megabytes([text])
        if limit <= 0:
            break
    return chosen


def shapes(data, chinese):
    """Each kind of plain text, with its language. None of the English was trained on."""
    articles = list(plain(each_article(data, "dev/wikipedia_en*")))
    found = {
        "articles": (articles, "en"),
        "notes": (pieces(articles, NOTE_CHARACTERS), "en"),
        "books": (_books(articles), "en"),
        "no breaks": ([text.replace("\n\n", " ") for text in articles], "en"),
        "German": (list(plain(each_article(data, "dev/wikipedia_de*"))), "de"),
    }
    if chinese:
        found["Chinese"] = (list(plain(each_article(chinese, "*_zh.jsonl.gz"))), "zh")
    return found


def pieces(texts, size):
    return [text[at : at + size] for text in texts for at in range(0, len(text) - size, size)]


def _books(articles):
    starts = range(0, len(articles), ARTICLES_IN_A_BOOK)
    return ["\n\n".join(articles[start : start + ARTICLES_IN_A_BOOK]) for start in starts]
