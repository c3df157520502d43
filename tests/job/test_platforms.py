"""Nights with edits on real platforms: `make test-cluster`. CI runs those named `short`."""

import contextlib
import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import nights
import platforms
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from nights import counts
from platforms import LOOPBACK, ROOT, SPARK_HOME, Store, wait_until
from pyarrow import fs

import hacseg
from hacseg.spark.bundle import build_bundle

pytestmark = pytest.mark.cluster

FLAGS = ["--max-chars", "300"]


@pytest.fixture(scope="module")
def hadoop_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hadoop")


@pytest.fixture(scope="module")
def hdfs(hadoop_folder):
    with platforms.hdfs(hadoop_folder) as store:
        yield store


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with platforms.s3(tmp_path_factory.mktemp("s3")) as store:
        yield store


def under(store, name):
    return store._replace(uri=f"{store.uri}/{name}", root=f"{store.root}/{name}")


def local(folder):
    return Store(str(folder), fs.LocalFileSystem(), str(folder), {})


def put(store, name, content):
    store.files.create_dir(f"{store.root}/in")
    with store.files.open_output_stream(f"{store.root}/in/{name}") as stream:
        stream.write(content)


def put_rows(store, name, rows):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pylist(rows), sink)
    put(store, name, sink.getvalue().to_pybytes())


def output_of(store, run=None):
    return hacseg.open_output(f"{store.root}/out", run, filesystem=store.files)


def paths(store):
    return ["--input", f"{store.uri}/in", "--output", f"{store.uri}/out"]


def each_night(store):
    """Changes the input, and gives what the output should then hold, and how many are new."""
    rows = nights.corpus(32)
    rows[30]["id"], rows[31]["id"] = "a b+é.txt", "_index.txt"
    for row in rows[30:]:
        put(store, row["id"], row["text"].encode())
    put_rows(store, "0.parquet", rows[:20])
    put_rows(store, "1.parquet", rows[20:29])
    yield rows[:29] + rows[30:], 31
    rows[20]["text"] += " An afterword."
    put_rows(store, "1.parquet", rows[20:28])
    yield rows[:28] + rows[30:], 1
    put_rows(store, "2.parquet", [rows[29]])
    yield rows[:28] + rows[29:], 1


def check(store, rows, segmented):
    output = output_of(store)
    nights.assert_equals_the_api(output, rows)
    assert counts(output, "segmented", "rejects") == (segmented, 0)
    if previous := output.commit["previous"]:
        expected = nights.exact_changes(output_of(store, previous), output)
        assert nights.listed_changes(output.changes()) == expected
    return output


def environment(folder, conf, spark=None):
    """For a local Spark with these settings: our own, or one from a folder on the oldest Java."""
    (folder / "conf").mkdir(exist_ok=True)
    (folder / "conf" / "spark-defaults.conf").write_text(
        "".join(f"{k} {v}\n" for k, v in conf.items())
    )
    path = os.pathsep.join(map(str, filter(None, [spark, ROOT])))
    home = Path(spark, "pyspark") if spark else SPARK_HOME
    own = {"PYTHONPATH": path, "SPARK_HOME": str(home), "SPARK_CONF_DIR": str(folder / "conf")}
    java = {"JAVA_HOME": str(platforms.oldest_java())} if spark else {}
    return os.environ | LOOPBACK | own | java


def job(flags, python=sys.executable):
    return [python, "-m", "hacseg", "run", *flags, *FLAGS]


_DRIVER = """
import json, sys
from hacseg.cli import main
from hacseg.spark.session import job_session

with job_session() as spark:
    for order in map(json.loads, sys.stdin):
        code = main(order) if isinstance(order, list) else spark.sql(order).count()
        print("exit code", code, flush=True)
"""


@contextlib.contextmanager
def driver(env, python=sys.executable, **options):
    """Gives a function that runs the job with some flags, or a line of SQL, in one session."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with platforms.running([python, "-c", _DRIVER], env, **pipes, **options) as process:

        def run(order):
            order = order if isinstance(order, str) else ["run", *order, *FLAGS]
            print(json.dumps(order), file=process.stdin, flush=True)
            return next(int(line[10:]) for line in process.stdout if line.startswith("exit code"))

        yield run
        process.stdin.close()
        assert process.wait() == 0


def run_nights(store, env, count=3, python=sys.executable):
    with driver(env, python) as run:
        for night in itertools.islice(each_night(store), count):
            assert run(paths(store)) == 0
            output = check(store, *night)
    return output


def test_short_nights_on_hdfs_with_spark_3_5(hdfs, tmp_path):
    env = environment(tmp_path, {}, platforms.spark_release("3.5.0"))
    output = run_nights(under(hdfs, "short"), env, 2, platforms.lowest_python())
    assert counts(output, "opened_files") == (1,)


def test_short_nights_on_s3(s3, tmp_path):
    env = environment(tmp_path, s3.conf | platforms.s3a_classes(SPARK_HOME))
    assert counts(run_nights(under(s3, "short"), env, 2), "opened_files") == (1,)


@pytest.mark.parametrize("release", ["newest", "3.5.0"])
def test_s3_with_a_killed_driver_and_racing_runs(s3, tmp_path, release):
    spark = None if release == "newest" else platforms.spark_release(release)
    python = platforms.lowest_python() if spark else sys.executable
    classes = platforms.s3a_classes(spark / "pyspark" if spark else SPARK_HOME)
    store, env = under(s3, release), environment(tmp_path, s3.conf | classes, spark)
    night = each_night(store)

    def names_in(folder):
        selector = fs.FileSelector(f"{store.root}/out/{folder}", allow_not_found=True)
        return [info.base_name for info in store.files.get_file_info(selector)]

    def reach(process, folder):
        wait_until(lambda: names_in(folder) or process.poll() is not None, folder)
        assert process.poll() is None

    with driver(env, python) as run:
        first = next(night)
        assert run(paths(store)) == 0
        check(store, *first)

        second = next(night)
        with platforms.running(job(paths(store), python), env) as killed:
            reach(killed, "runs/000002/segments")
        assert output_of(store).run == 1
        assert run(paths(store)) == 0
        assert check(store, *second).run == 3

        third = next(night)
        with platforms.running(job(paths(store), python), env) as rival:
            reach(rival, "runs/000004")
            assert sorted([run(paths(store)), rival.wait()]) == [0, 1]
        assert len([name for name in names_in("commits") if name.endswith(".json")]) == 3
        check(store, *third)


_CREATE_AT_ONCE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from hacseg.spark.hadoop import open_folder
from hacseg.spark.session import job_session

with job_session() as spark, ThreadPoolExecutor(6) as pool:
    for location in sys.argv[1:]:
        folder = open_folder(spark, location)
        for name in map(str, range(10)):
            created = list(pool.map(lambda rival: folder.create(name, bytes([rival])), range(6)))
            assert created.count(True) == 1, (location, created)
            assert folder.read(name) == bytes([created.index(True)])
"""


def test_of_rivals_that_create_a_file_at_the_same_moment_one_succeeds(s3, hdfs, tmp_path):
    env = environment(tmp_path, s3.conf | platforms.s3a_classes(SPARK_HOME))
    locations = [f"{store.uri}/at-once" for store in (s3, hdfs)]
    subprocess.run([sys.executable, "-c", _CREATE_AT_ONCE, *locations], env=env, check=True)


def test_yarn_in_both_deploy_modes_with_an_executor_killed(hdfs, hadoop_folder, tmp_path):
    store, bundle = under(hdfs, "yarn"), tmp_path / "hacseg.tar.gz"
    build_bundle(bundle)
    conf = {
        "spark.yarn.jars": f"local:{SPARK_HOME}/jars/*",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.executor.instances": 1,
        "spark.sql.shuffle.partitions": 2,
    }
    env = environment(tmp_path, conf) | {"HADOOP_CONF_DIR": str(hadoop_folder), "CORES": "1"}
    env |= {"BUNDLE": str(bundle), "PYTHON": str(platforms.BARE_PYTHON), "PYTHONPATH": ""}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])

    def busy_executor(node):
        """One whose Python worker has begun."""
        for process in node.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                is_executor = process.name() == "java" and "--executor-id" in process.cmdline()
                if is_executor and len(process.children(recursive=True)) > 1:
                    return process
        return None

    with platforms.yarn(hadoop_folder) as node:
        for mode, night in zip(["client", "cluster", "cluster"], each_night(store), strict=True):
            command = ["conf/submit-yarn.sh", mode, "conf/sample.toml", *paths(store), *FLAGS]
            own = env | {"PYTHONPATH": str(ROOT)} if mode == "client" else env
            with platforms.running(command, own, cwd=ROOT) as submit:
                executor = wait_until(
                    lambda: submit.poll() is not None or busy_executor(node), "work"
                )
                assert submit.poll() is None
                platforms.kill_tree(executor)
                assert submit.wait() == 0
            check(store, *night)
    # The containers had a cache folder, and compiled nothing into it: the bundle has the kernels.
    assert [list(cache.iterdir()) for cache in hadoop_folder.glob("home/.cache/*")] == [[]]


@pytest.mark.parametrize("catalog", ["hive", "iceberg"])
def test_a_table_as_input(tmp_path, catalog):
    table, form, spark, conf = "notes", "stored as orc", None, {}
    if catalog == "iceberg":
        table, form, spark = "lake.db.notes", "using iceberg", platforms.spark_release("4.0.0")
        [jar] = platforms.jars("org.apache.iceberg:iceberg-spark-runtime-4.0_2.13:1.10.0")
        conf = {
            "spark.driver.extraClassPath": jar,
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": tmp_path / "lake",
        }
    env = environment(tmp_path, conf | {"spark.sql.warehouse.dir": tmp_path / "warehouse"}, spark)
    metastore = f"jdbc:derby:{tmp_path}/metastore;create=true"
    platforms.write_site(
        tmp_path / "conf" / "hive-site.xml", {"javax.jdo.option.ConnectionURL": metastore}
    )
    store = local(tmp_path)
    with driver(env, cwd=tmp_path) as run:
        run(f"create table {table} (id string, text string) {form}")
        for number, (rows, segmented) in enumerate(each_night(store)):
            path = nights.write_parquet(tmp_path / f"rows{number}", rows)
            run(f"insert overwrite {table} select * from parquet.`{path}`")
            flags = ["--input", table, "--format", "table", "--output", "out"]
            if number < 2:
                assert run(flags) == 0
                check(store, rows, segmented)
    # The last night finds the table from a new process. The metastore admits one at a time.
    subprocess.run(job(flags), env=env, cwd=tmp_path, check=True)
    check(store, rows, segmented)


@pytest.mark.parametrize("release", ["3.5.0", "4.0.0", "newest"])
def test_each_spark_with_the_lowest_libraries(tmp_path, release):
    spark = platforms.spark_release(
        platforms.pyspark.__version__ if release == "newest" else release
    )
    run_nights(local(tmp_path), environment(tmp_path, {}, spark), python=platforms.lowest_python())


@pytest.mark.parametrize(
    ("release", "line"),
    [
        ("3.4.4", r"needs Spark 3\.5 or later.*3\.4\.4"),
        ("3.5.0", r"does not run on Python 3\.[\d.]+: use Python 3\.11, or a newer Spark"),
        ("4.0.0", r"does not support Java \d+: set JAVA_HOME to Java 21, or .*"),
    ],
)
def test_an_unsupported_spark_gets_one_line(tmp_path, release, line):
    """On the Java and Python that run the tests. Spark 3.4 cannot be imported on that Python."""
    python = platforms.lowest_python() if release == "3.4.4" else sys.executable
    env = environment(tmp_path, {}, platforms.spark_release(release)) | LOOPBACK
    command = job(paths(local(tmp_path)), python)
    failed = subprocess.run(command, env=env, capture_output=True, text=True)
    assert failed.returncode == 1
    assert re.fullmatch(f"hacseg: .*{line}\n", failed.stderr)
