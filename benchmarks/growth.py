"""How the time and memory of one document grow with its size.

python -m benchmarks.growth --data DATA
"""

import argparse
import itertools
import multiprocessing
import resource
from functools import partial

import hacseg
from benchmarks.texts import add_data_argument, each_article
from benchmarks.timing import cpu_seconds

METHODS = ("learned", "paper")


def one_document(data, method, kind, size):
    """CPU seconds and peak MB, in a process of its own."""
    if kind.endswith("paragraphs"):
        units = (unit for article in each_article(data) for unit in article.units)
        units = itertools.repeat(next(units)) if kind.startswith("identical") else units
        text = "\n\n".join(itertools.islice(units, size))
    else:
        text = (
            "Start" + {"spaces": " ", "blank lines": "\n", "letters of one word": "y"}[kind] * size
        )
    work = partial(hacseg.segment_batch, method=method)
    seconds = cpu_seconds(work, [text])
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def report_growth(data):
    sizes = {"paragraphs": 10_000, "identical paragraphs": 10_000}
    sizes |= dict.fromkeys(("spaces", "blank lines", "letters of one word"), 1_000_000)
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for method, (kind, size) in itertools.product(METHODS, sizes.items()):
            (small, _), (large, peak) = (
                pool.apply(one_document, (data, method, kind, n)) for n in (size, 10 * size)
            )
            print(
                f"{method}, {10 * size:,} {kind}: {large:.2f} s, "
                f"{large / small:.1f} times a tenth as many, {peak:.0f} MB"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    report_growth(parser.parse_args().data)


if __name__ == "__main__":
    main()
