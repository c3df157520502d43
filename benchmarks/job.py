"""The whole job beside a do-nothing `mapInArrow` copy, and the look-up of one document.

python -m benchmarks.job --data DATA --gb 1 [flags of `hacseg run`]
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

import hacseg
from benchmarks.corpus import add_arguments, write_corpus
from benchmarks.timing import Cost, measured

# The copy gets the job's own session, so that only the work differs.
_COPY = """
import sys
from hacseg.spark.session import job_session
with job_session() as spark:
    rows = spark.read.parquet(sys.argv[1])
    rows.mapInArrow(lambda batches: batches, rows.schema).write.parquet(sys.argv[2])
"""


def run_job(corpus: Path, output: Path, flags: list[str], cores: int = 2) -> Cost:
    return measured(
        "-m", "hacseg", "run", "--input", corpus, "--output", output, *flags, cores=cores
    )


def warm_up(folder: Path, flags: list[str]) -> Cost:
    """Compile the kernels, which happens once on a machine."""
    return run_job(Path(__file__).parent.parent / "samples" / "corpus", folder / "warm", flags)


def report_lookup(output: Path) -> None:
    ids = hacseg.open_output(output).table("documents", ["doc_id"])["doc_id"].to_pylist()
    hacseg.open_output(output).document(ids[0])
    began = time.perf_counter()
    hacseg.open_output(output).table("segments")
    whole = time.perf_counter() - began
    times = []
    for doc_id in random.Random(0).choices(ids, k=20):
        began = time.perf_counter()
        hacseg.open_output(output).document(doc_id)
        times.append(time.perf_counter() - began)
    one = statistics.median(times)
    print(f"document(id) {one:.3f} s, all of segments {whole:.2f} s: {one / whole:.3f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_arguments(parser, gb=1)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--alone", action="store_true", help="run only the job")
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = folder / "corpus"
        write_corpus(arguments.data, corpus, arguments.gb, arguments.growing, arguments.skew)
        warm_up(folder, flags)
        job = run_job(corpus, folder / "out", flags, arguments.cores)
        commit = hacseg.open_output(folder / "out").commit
        print(f"job  {job}\ncounts {commit['counts']}\nstages {commit['timings']}")
        if not arguments.alone:
            copy = measured("-c", _COPY, corpus, folder / "copy", cores=arguments.cores)
            print(f"copy {copy}")
            print(f"{job.seconds / copy.seconds:.2f} times the copy, on {arguments.gb:g} GB")
            report_lookup(folder / "out")


if __name__ == "__main__":
    main()
