"""Installs real HDFS, YARN, S3 and older Sparks, and starts them on 127.0.0.1.

Needs Maven and micromamba. What they fetch is kept in ~/.cache/hacseg-platforms.
"""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import tomllib
import zlib
from pathlib import Path
from typing import NamedTuple

import psutil
import pyspark
from pyarrow import fs

import hacseg

ROOT = Path(hacseg.__file__).parent.parent
TOOLS = Path.home() / ".cache" / "hacseg-platforms"
SPARK_HOME = Path(pyspark.__file__).parent
BARE_PYTHON = Path(sys.executable).resolve()  # outside the virtual environment
JAVA_HOME = os.environ.get("JAVA_HOME") or str(Path(shutil.which("java")).resolve().parents[1])
LOOPBACK = {
    "SPARK_LOCAL_IP": "127.0.0.1",
    "JAVA_HOME": JAVA_HOME,
    "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m",  # starts sooner
    "AWS_EC2_METADATA_DISABLED": "true",
}
S3_KEY, S3_SECRET = "dummy", "dummy-secret"


class Store(NamedTuple):
    """A folder, as Spark and as pyarrow reach it, and the Spark settings that it needs."""

    uri: str
    files: fs.FileSystem
    root: str
    conf: dict


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while True:
        with contextlib.suppress(OSError):
            if result := condition():
                return result
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.3)


def kill_tree(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()


@contextlib.contextmanager
def running(command, env, **options):
    process = psutil.Popen(list(map(str, command)), env=env, **options)
    try:
        yield process
    finally:
        kill_tree(process)
        process.wait()


@contextlib.contextmanager
def daemon(command, log):
    with log.open("a") as file:
        options = {"stdout": file, "stderr": file, "cwd": log.parent}
        with running(command, os.environ | LOOPBACK, **options) as process:
            yield process


def installed(name, command):
    """The folder that `command(folder)` has filled, now or earlier."""
    folder = TOOLS / name
    if not (folder / ".installed").exists():
        shutil.rmtree(folder, ignore_errors=True)
        TOOLS.mkdir(parents=True, exist_ok=True)
        for step in command(folder):
            subprocess.run(list(map(str, step)), check=True, cwd=TOOLS)
        (folder / ".installed").touch()
    return folder


def jars(*artifacts):
    """Each is `group:name:version`."""

    def fetch(folder, artifact):
        copy = ["mvn", "--batch-mode", "--quiet", "dependency:copy", f"-Dartifact={artifact}"]
        return [[*copy, f"-DoutputDirectory={folder}"]]

    folders = (installed(a.replace(":", "_"), lambda f, a=a: fetch(f, a)) for a in artifacts)
    return [str(jar) for folder in folders for jar in folder.glob("*.jar")]


def hadoop_version(spark_home):
    [jar] = (spark_home / "jars").glob("hadoop-client-api-*.jar")
    return jar.stem.rpartition("-")[2]


def spark_release(version):
    """A folder for PYTHONPATH that holds this pyspark."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", "--no-compile"]
    return installed(f"spark-{version}", lambda to: [[*pip, "--target", to, f"pyspark=={version}"]])


def conda(name, *packages):
    create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]
    return installed(name, lambda prefix: [[*create, prefix, *packages]])


def oldest_java():
    """A JAVA_HOME for the Sparks before 4.2, which do not run on Java 25."""
    return conda("java-17", "openjdk=17") / "lib" / "jvm"


def lowest_python():
    """The oldest Python and the lowest version of each library that pyproject.toml allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [line for line in project["dependencies"] if "pyspark" not in line]

    version = project["requires-python"].removeprefix(">=")
    python = conda(f"python-{version}", f"python={version}") / "bin" / "python"

    def create(folder):
        yield [python, "-m", "venv", folder]
        yield [folder / "bin" / "pip", "install", "--quiet", "uv"]
        install = [folder / "bin" / "uv", "pip", "install", "--python", folder, "--system-certs"]
        yield [*install, "--resolution", "lowest-direct", *wanted]

    name = f"lowest-{version}-{zlib.crc32(str(wanted).encode()):x}"
    return installed(name, create) / "bin" / "python"


def write_site(path, properties):
    items = (
        f"<property><name>{k}</name><value>{v}</value></property>" for k, v in properties.items()
    )
    path.write_text(f"<configuration>{''.join(items)}</configuration>")


def _wait_for_line(line, log, *daemons):
    def has_line():
        assert all(process.poll() is None for process in daemons), f"see the logs in {log.parent}"
        return line in log.read_bytes()

    wait_until(has_line, line)


def _hadoop(folder, main, *artifacts):
    version = hadoop_version(SPARK_HOME)
    own = re.compile("hadoop-client|slf4j|log4j|commons-logging|jcl-over|snappy|jsr305")
    classes = [jar for jar in (SPARK_HOME / "jars").iterdir() if own.search(jar.name)]
    classes += jars(f"org.apache.hadoop:hadoop-client-minicluster:{version}", *artifacts)
    options = ["-Xmx512m", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-Dlog4j2.level=INFO"]
    path = os.pathsep.join(map(str, [folder, *classes]))
    return ["java", *options, "-cp", path, f"org.apache.hadoop.{main}"]


@contextlib.contextmanager
def hdfs(folder):
    """A name node and a data node. `folder` gets their configuration, data and logs."""
    import fsspec

    port, web = free_port(), free_port()
    uri = f"hdfs://127.0.0.1:{port}"
    write_site(folder / "core-site.xml", {"fs.defaultFS": uri, "hadoop.tmp.dir": folder / "data"})
    any_port = dict.fromkeys(["address", "http.address", "ipc.address"], "127.0.0.1:0")
    site = {f"dfs.datanode.{name}": value for name, value in any_port.items()}
    site |= {"dfs.namenode.http-address": f"127.0.0.1:{web}", "dfs.datanode.hostname": "127.0.0.1"}
    site |= {"dfs.replication": 1, "dfs.permissions.enabled": "false"}
    write_site(folder / "hdfs-site.xml", site)
    name_node = _hadoop(folder, "hdfs.server.namenode.NameNode")
    with daemon([*name_node, "-format"], folder / "format.log") as formatting:
        assert formatting.wait() == 0
    with (
        daemon(name_node, folder / "namenode.log") as names,
        daemon(_hadoop(folder, "hdfs.server.datanode.DataNode"), folder / "datanode.log") as data,
    ):
        files = fs.PyFileSystem(
            fs.FSSpecHandler(fsspec.filesystem("webhdfs", host="127.0.0.1", port=web))
        )
        _wait_for_line(b"processReport", folder / "namenode.log", names, data)
        yield Store(f"{uri}/nights", files, "/nights", {})


@contextlib.contextmanager
def yarn(folder):
    """A resource manager and a node manager, beside the HDFS in `folder`. Gives the latter."""
    services = ["address", "scheduler.address", "resource-tracker.address", "admin.address"]
    ports = [f"resourcemanager.{name}" for name in [*services, "webapp.address"]]
    ports += [f"nodemanager.{name}" for name in ("address", "localizer.address", "webapp.address")]
    site = {name: f"127.0.0.1:{free_port()}" for name in ports} | {
        "nodemanager.hostname": "127.0.0.1",
        "nodemanager.resource.memory-mb": 16384,
        "nodemanager.vmem-check-enabled": "false",
        "nodemanager.disk-health-checker.enable": "false",
        "nodemanager.user-home-dir": folder / "home",
        "nodemanager.log-dirs": folder / "containers",
        "nodemanager.env-whitelist": ",".join([*LOOPBACK, "PATH"]),
    }
    write_site(folder / "yarn-site.xml", {f"yarn.{name}": value for name, value in site.items()})
    queues = {
        "root.queues": "default",
        "root.default.capacity": 100,
        "maximum-am-resource-percent": 1,
    }
    write_site(
        folder / "capacity-scheduler.xml",
        {f"yarn.scheduler.capacity.{k}": v for k, v in queues.items()},
    )
    crypto = [f"org.bouncycastle:{name}-jdk18on:1.82" for name in ("bcprov", "bcpkix", "bcutil")]
    resource_manager = _hadoop(folder, "yarn.server.resourcemanager.ResourceManager", *crypto)
    with (
        daemon(resource_manager, folder / "rm.log") as manager,
        daemon(_hadoop(folder, "yarn.server.nodemanager.NodeManager"), folder / "nm.log") as node,
    ):
        _wait_for_line(b"Registered with ResourceManager", folder / "nm.log", manager, node)
        yield node


@contextlib.contextmanager
def s3(folder):
    """SeaweedFS with one bucket."""
    weed = conda("seaweedfs", "seaweedfs") / "bin" / "weed"
    user = {"name": "nights", "actions": ["Admin", "Read", "Write", "List"]}
    user["credentials"] = [{"accessKey": S3_KEY, "secretKey": S3_SECRET}]
    (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{grpc}": free_port() for part in parts for grpc in ("", ".grpc")}
    command = [weed, "server", "-s3", f"-dir={folder}", f"-s3.config={folder / 's3.json'}"]
    command += [
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3.ip.bind=127.0.0.1",
        "-s3.port.iceberg=0",
    ]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100"]
    command += [f"-{part}.localSocket={folder / part}.sock" for part in ("filer", "s3")]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with daemon([*command, *(f"-{k}={port}" for k, port in ports.items())], folder / "s3.log"):
        wait_until(lambda: socket.create_connection(("127.0.0.1", ports["s3.port"])), "S3").close()
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        files = fs.S3FileSystem(
            access_key=S3_KEY,
            secret_key=S3_SECRET,
            region="us-east-1",
            endpoint_override=endpoint,
            allow_bucket_creation=True,
        )
        wait_until(lambda: files.create_dir("nights") is None, "the bucket")
        conf = {
            "endpoint": endpoint,
            "endpoint.region": "us-east-1",
            "path.style.access": "true",
            "access.key": S3_KEY,
            "secret.key": S3_SECRET,
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        }
        conf = {f"spark.hadoop.fs.s3a.{name}": value for name, value in conf.items()}
        yield Store("s3a://nights", files, "nights", conf)


def s3a_classes(spark_home):
    """hadoop-aws of this Spark's Hadoop, and the libraries that it was built against."""
    version = hadoop_version(spark_home)
    libraries = {
        "3.3.4": ["com.amazonaws:aws-java-sdk-bundle:1.12.262"],
        "3.5.0": [
            "software.amazon.awssdk:bundle:2.35.4",
            "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3:1.3.1",
        ],
    }
    classes = jars(f"org.apache.hadoop:hadoop-aws:{version}", *libraries[version])
    return {"spark.driver.extraClassPath": os.pathsep.join(classes)}
