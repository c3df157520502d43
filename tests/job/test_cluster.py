"""A standalone cluster and Spark Connect, each on 127.0.0.1."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import nights
import platforms
import psutil
import pytest
from platforms import BARE_PYTHON, ROOT, SPARK_HOME, free_port, running

import hacseg
from hacseg.spark.bundle import build_bundle
from hacseg.spark.progress import TITLES

pytestmark = pytest.mark.slow

LOOPBACK = platforms.LOOPBACK | {"SPARK_HOME": str(SPARK_HOME), "PATH": os.environ["PATH"]}
DRIVER = LOOPBACK | {"PYTHONPATH": str(ROOT), "PYSPARK_DRIVER_PYTHON": sys.executable}


@pytest.fixture
def cluster(tmp_path):
    """A master's address and its two workers, which have no home and know nothing of hacseg."""
    port, env = free_port(), LOOPBACK | {"HOME": os.devnull}
    url, launcher = f"spark://127.0.0.1:{port}", SPARK_HOME / "bin" / "spark-class"
    with contextlib.ExitStack() as stack:

        def daemon(name, *options):
            log = stack.enter_context((tmp_path / "cluster.log").open("a"))
            command = [launcher, f"org.apache.spark.deploy.{name}", "--host", "127.0.0.1"]
            command += ["--webui-port", free_port(), *options]
            return stack.enter_context(running(command, env, stderr=log, cwd=tmp_path))

        daemon("master.Master", "--port", port)
        size = ("--cores", 1, "--memory", "1g")
        yield url, [daemon("worker.Worker", *size, "-d", tmp_path / name, url) for name in "ab"]


def kill_executor(workers, number):
    for process in (child for worker in workers for child in worker.children()):
        with contextlib.suppress(psutil.NoSuchProcess):
            if f"--executor-id {number} " in " ".join(process.cmdline()):
                process.kill()
                return True
    return False


def test_a_cluster_that_loses_an_executor_in_each_stage_equals_local_mode(cluster, tmp_path):
    (url, workers), rows, bundle = cluster, nights.corpus(60), tmp_path / "hacseg.tar.gz"
    input = nights.write_parquet(tmp_path / "in", rows, files=4)
    build_bundle(bundle)
    command = [SPARK_HOME / "bin" / "spark-submit", "--master", url]
    command += ["--archives", f"{bundle}#bundle", "--conf", "spark.executorEnv.PYTHONPATH=bundle"]
    for setting in (
        f"spark.pyspark.python={BARE_PYTHON}",
        f"spark.pyspark.driver.python={sys.executable}",
        "spark.driver.host=127.0.0.1",
        "spark.ui.enabled=false",
        "spark.log.level=INFO",
        "spark.task.maxFailures=8",
    ):
        command += ["--conf", setting]
    command += [ROOT / "jobs" / "segment_corpus.py", "--input", input, "--output", tmp_path / "out"]
    command += ["--max-chars", 300]
    stage, hit, log = None, set(), []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with running(command, DRIVER, cwd=tmp_path, **pipes) as driver:
        for line in driver.stdout:
            log.append(line)
            stage = next((title for title in TITLES.values() if f"hacseg: {title}" in line), stage)
            task = re.search(r"Starting task .*executor (\d+)", line)
            if task and stage not in hit and kill_executor(workers, task[1]):
                hit.add(stage)
        assert driver.wait() == 0, "".join(log[-60:])
    assert hit == set(TITLES.values()) - {TITLES["read"]}  # a first run reads as it counts
    assert sum("Lost executor" in line for line in log) >= len(hit)
    output = hacseg.open_output(tmp_path / "out")
    assert output.idf.table() == hacseg.Idf.fit(row["text"] for row in rows).table()
    nights.assert_equals_the_api(output, rows)
    assert (
        output.commit["counts"]["changes"] == len(output.changes()) == len(nights.index_of(output))
    )


_CONNECT_CLIENT = """
import sys
import nights, pyarrow as pa, hacseg
from hacseg.spark import segment_corpus
from pyspark.sql import SparkSession

spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
rows = nights.corpus(10)
frame = spark.createDataFrame(pa.Table.from_pylist(rows + rows[:1]))
tables = segment_corpus(frame, **nights.SETTINGS)
table = pa.Table.from_pylist(rows)
expected = hacseg.segment_batch(table, hacseg.Idf.fit(table), **nights.SETTINGS)
for name in expected._fields:
    found = getattr(tables, name).toArrow()
    assert nights.rows_of(found) == nights.rows_of(getattr(expected, name))
"""


def test_the_data_frame_api_on_spark_connect(tmp_path):
    pytest.importorskip("grpc")
    port, server = free_port(), "org.apache.spark.sql.connect.service.SparkConnectServer"
    command = [SPARK_HOME / "bin" / "spark-submit", "--master", "local[1]", "--class", server]
    for setting in (
        "spark.connect.grpc.binding.address=127.0.0.1",
        f"spark.connect.grpc.binding.port={port}",
        "spark.ui.enabled=false",
        "spark.sql.shuffle.partitions=2",
    ):
        command += ["--conf", setting]
    env = os.environ | DRIVER | {"PYSPARK_PYTHON": sys.executable}
    with running(command, env, cwd=tmp_path, stderr=subprocess.DEVNULL):
        client = [sys.executable, "-c", _CONNECT_CLIENT, f"sc://127.0.0.1:{port}"]
        subprocess.run(client, env=env, cwd=Path(__file__).parent, check=True, timeout=900)
