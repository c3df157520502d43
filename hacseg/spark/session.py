"""The job's Spark session: the submitter's, or an embedded one."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from hacseg.errors import HacsegError
from hacseg.spark.versions import SPARK, java_advice

SPARK_ERRORS = (Py4JError, PySparkException)
_NEEDS_JAVA = (
    "Spark needs Java 17 or later: install it (Debian: `apt install default-jre-headless`; "
    "conda: `conda install openjdk`), or set JAVA_HOME"
)
# The optimising compiler would spend more on Spark's start-up code than it ever wins back.
_JAVA_OPTIONS = (
    "-XX:+UseParallelGC -XX:Tier4InvocationThreshold=200000 -XX:Tier4MinInvocationThreshold=20000 "
    "-XX:Tier4CompileThreshold=400000 -XX:Tier4BackEdgeThreshold=800000"
)
# Each applies unless the submitter has set it.
_DEFAULTS = {
    "spark.app.name": "hacseg",
    # Rows are whole documents, and the usual 4,096 of them at once would exhaust the heap.
    "spark.sql.parquet.columnarReaderBatchSize": "128",
    "spark.sql.execution.arrow.maxBytesPerBatch": "8m",
    "spark.sql.files.maxPartitionBytes": "64m",
    "spark.sql.files.openCostInBytes": "512k",
    # Files are named one by one, and Spark would start a task to look at each.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "32",
    "spark.sql.autoBroadcastJoinThreshold": "32m",  # lists of ids, so that no text is shuffled
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.ui.explainMode": "simple",  # Spark prints each plan again whenever it adapts it
}
if SPARK < (4, 0):  # which cannot limit a batch by its bytes
    _DEFAULTS["spark.sql.execution.arrow.maxRecordsPerBatch"] = "256"
_LOCAL_TRIES = 3  # of a task. Local mode gives it only one, so a passing error would fail the run
_MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_local(master: str) -> bool:
    return master.partition("[")[0] == "local"


def has_local_workers() -> bool:
    """Known before the session starts."""
    if not is_submitted():
        return True
    SparkContext._ensure_initialized()
    return is_local(SparkConf().get("spark.master", "local"))


@contextmanager
def job_session(with_hive: bool = False) -> Iterator[SparkSession]:
    """A session in which Spark's failures become errors of one line."""
    log, advice = None, ""
    try:
        if not is_submitted() and not SparkContext._gateway:
            log = _launch_embedded()
        running = SparkSession.getActiveSession()
        if not running:
            advice = java_advice(_java_version())
        spark = running or _new_session(with_hive)
        try:
            yield spark
        finally:
            if not running:
                spark.stop()
    except SPARK_ERRORS as error:
        where, log = f" (Spark's log is {log})" if log else "", None
        raise HacsegError(f"the job failed: {_root_cause(error)}{advice}{where}") from error
    finally:
        if log:
            log.unlink(missing_ok=True)


def _launch_embedded() -> Path:
    """Start a JVM for this machine alone. Its chatter goes to a file, which this returns."""
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=str(Path(home, "bin")) if home else None):
        raise HacsegError(_NEEDS_JAVA)
    os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    conf = SparkConf(loadDefaults=False).setAll(
        [
            ("spark.master", "local[*]"),
            ("spark.driver.host", os.environ["SPARK_LOCAL_IP"]),
            ("spark.driver.memory", f"{heap_megabytes()}m"),
            ("spark.driver.defaultJavaOptions", _JAVA_OPTIONS),
            # Sorts spill early, which keeps the heap for large documents.
            ("spark.memory.fraction", "0.2"),
            ("spark.ui.enabled", "false"),
            ("spark.ui.showConsoleProgress", "false"),
        ]
    )
    with tempfile.NamedTemporaryFile(prefix="hacseg-spark-", suffix=".log", delete=False) as log:
        try:
            gateway = launch_gateway(conf, {"stdout": log, "stderr": log})
        except PySparkException as error:
            said = Path(log.name).read_text(errors="replace")
            if re.search("UnsupportedClassVersionError|Unable to locate a Java Runtime", said):
                raise HacsegError(_NEEDS_JAVA) from error
            raise HacsegError(f"Spark did not start; its log is {log.name}") from error
    SparkContext._ensure_initialized(gateway=gateway)
    return Path(log.name)


def heap_megabytes() -> int:
    """Two gigabytes and a half of one for each core, but at most half of the memory at hand."""
    if not hasattr(os, "sysconf"):
        return 2048
    memory = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _MEMORY_LIMITS:  # of a container
        with suppress(OSError, ValueError):
            memory.append(int(Path(path).read_text()))
    return max(min(2048 + 512 * _cores(), min(memory) >> 21), 512)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _java_version() -> int:
    SparkContext._ensure_initialized()
    system = cast(Any, SparkContext._jvm).java.lang.System
    return int(system.getProperty("java.specification.version").removeprefix("1."))


def _new_session(with_hive: bool) -> SparkSession:
    SparkContext._ensure_initialized()
    conf, jvm = SparkConf(), cast(Any, SparkContext._jvm)
    for name, value in _DEFAULTS.items():
        conf.setIfMissing(name, value)
    if is_local(master := conf.get("spark.master", "local")):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        conf.setIfMissing("spark.sql.shuffle.partitions", str(_cores()))
        if "," not in master:
            conf.set("spark.master", f"local[{master[6:-1] or 1},{_LOCAL_TRIES}]")
    resource = jvm.java.lang.Thread.currentThread().getContextClassLoader().getResource
    has_hive = resource("org/apache/hadoop/hive/conf/HiveConf.class")
    if has_hive and (with_hive or resource("hive-site.xml")):
        conf.setIfMissing("spark.sql.catalogImplementation", "hive")
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _root_cause(error: BaseException) -> str:
    """The innermost message of a Java or Python trace."""
    java = getattr(error, "java_exception", None)
    try:
        while java is not None and java.getCause() is not None:
            java = java.getCause()
        text = str(error) if java is None else java.toString()
    except (Py4JError, OSError):
        return "Spark's JVM has stopped"
    python = re.findall(r"^[\w.]*(?:Error|Exception): .*", text, re.MULTILINE)
    lines = python[-1:] if "Traceback (most recent call last)" in text else []
    line = (lines or text.strip().splitlines() or [type(error).__name__])[0]
    return re.sub(r"^hacseg\.[\w.]+: ", "", line)[:500]
