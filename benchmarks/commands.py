"""Every command, and the DataFrame API, from the start of the process to its exit."""

import itertools
import os
from pathlib import Path

from benchmarks.corpus import write_corpus
from benchmarks.texts import each_article, plain
from benchmarks.timing import wall_seconds

_ROOT = Path(__file__).parent.parent
_LARGE_GB = 0.2
_DATAFRAME = """
import sys
from hacseg.spark import segment_corpus
from hacseg.spark.session import job_session
with job_session() as spark:
    segment_corpus(spark.read.parquet(sys.argv[1])).segments.write.parquet(sys.argv[2])
"""


def report_commands(data, folder):
    articles = plain(each_article(data, "dev/wikipedia_en*"))
    small, large = folder / "small", folder / "large"
    for place, gb, count in ((small, 0.0003, 1), (large, _LARGE_GB, 300)):
        write_corpus(data, place / "rows", gb)
        (place / "one.txt").write_text("\n\n".join(itertools.islice(articles, count)), "utf-8")
    headed = {small: _ROOT / "docs", large: data / "dev"}

    os.environ["HACSEG_INDEX_DIR"] = str(folder / "indexes")

    def report(name, arguments, rounds=1):
        seconds = (wall_seconds(*arguments(place), rounds=rounds) for place in (small, large))
        print(f"| {name} | {' | '.join(f'{one:.2f}' for one in seconds)} |", flush=True)

    def command(name, arguments, rounds=1):
        report(f"`hacseg {name}`", lambda at: ("-m", "hacseg", name, *arguments(at)), rounds)

    print("| command | small, s | large, s |\n| --- | --- | --- |")
    report("`import numba, pyarrow`", lambda at: ("-c", "import numba, pyarrow"), rounds=5)
    command("--help", lambda at: (), rounds=5)
    command("segment", lambda at: [at / "one.txt"], rounds=5)
    command("idf", lambda at: ("--input", at / "rows", "--output", at / "idf.parquet"))
    command("run", lambda at: ("--input", at / "rows", "--output", at / "out"))
    report("`segment_corpus`", lambda at: ("-c", _DATAFRAME, at / "rows", at / "segments"))
    command("runs", lambda at: [at / "out"])
    command("index", lambda at: [at / "out"])
    command("search", lambda at: (at / "out", "early history of the city"), rounds=3)
    command("view", lambda at: (at / "out", "--html", at / "pages", "--limit", 200))
    command("evaluate", lambda at: [headed[at]])
    trained = {small: headed[small], large: data / "train" / "wikipedia_en_0.jsonl.gz"}
    command("train", lambda at: (trained[at], "--output", at / "model.npz"))
