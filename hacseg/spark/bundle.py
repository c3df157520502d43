"""Build what spark-submit ships: hacseg and the libraries it needs, as they are installed here.

python -m hacseg.spark.bundle dist/hacseg.tar.gz [--config FILE]
"""

import argparse
import sys
import tarfile
import tomllib
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

import hacseg
from hacseg.compiled import cache
from hacseg.settings import Settings, load_settings
from hacseg.spark.launch import warm_up

_PACKAGE = Path(hacseg.__file__).parent
# What executors do not use. Any other extra is shipped where it is installed.
_OTHER_EXTRAS = {"langchain", "llamaindex", "mcp", "notebooks", "plot", "train"}


def build_bundle(target: Path, settings: Settings | None = None) -> None:
    """An archive for the executors' `PYTHONPATH`. It holds no interpreter and no absolute path.

    It has the compiled kernels that a job with `settings` needs, by default one with chunks.
    """
    warm_up(settings or Settings(max_chars=1000))
    files = dict(_library_files())
    files |= {f"hacseg/{cache.BUNDLED}/{path.name}": path for path in cache.files_in_use()}
    files |= {path.relative_to(_PACKAGE.parent).as_posix(): path for path in _PACKAGE.rglob("*")}
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}")
    with tarfile.open(partial, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, path in sorted(files.items()):
            if path.is_file() and not {"__pycache__", "..", "tests"} & set(name.split("/")):
                archive.add(path, name)
    partial.replace(target)


def _library_files() -> Iterator[tuple[str, Path]]:
    waiting, seen = requirements(), set[str]()
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.name in seen or (requirement.marker and not requirement.marker.evaluate()):
            continue
        seen.add(requirement.name)
        for library in metadata.distributions(name=requirement.name):
            waiting += [line for line in library.requires or () if "extra ==" not in line]
            yield from ((file.as_posix(), Path(str(file.locate()))) for file in library.files or ())
            break


def requirements() -> list[str]:
    """The libraries that a job needs, but for Spark, which a cluster has."""
    if (project_file := _PACKAGE.parent / "pyproject.toml").exists():  # in a clone
        project = tomllib.loads(project_file.read_text())["project"]
        extras = {"": project["dependencies"], **project["optional-dependencies"]}
        lines = [(line, extra) for extra in extras for line in extras[extra]]
    else:
        marked = (line.partition("; extra == ") for line in metadata.requires("hacseg") or ())
        lines = [(line, extra.strip("'\"")) for line, _, extra in marked]
    wanted = (line for line, extra in lines if extra not in _OTHER_EXTRAS)
    return [line for line in dict.fromkeys(wanted) if Requirement(line).name != "pyspark"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hacseg.spark.bundle", description=__doc__)
    parser.add_argument("target", nargs="?", type=Path, default=Path("dist/hacseg.tar.gz"))
    parser.add_argument("--config", metavar="FILE", help="compile the kernels for these settings")
    parser.add_argument("--requirements", action="store_true", help="only list the libraries")
    arguments = parser.parse_args()
    if arguments.requirements:
        print("\n".join(requirements()))
        return
    target = arguments.target
    if not target.name.endswith((".tar.gz", ".tgz")):
        parser.error("the bundle's name must end in .tar.gz, by which Spark knows to unpack it")
    build_bundle(target, load_settings(arguments.config, {})[0] if arguments.config else None)
    print(
        f"Wrote {target} ({target.stat().st_size / 1e6:,.0f} MB), for Python "
        f"{sys.version_info.major}.{sys.version_info.minor} on this platform. Give spark-submit:\n"
        f"  --archives {target}#bundle --conf spark.executorEnv.PYTHONPATH=bundle"
    )


if __name__ == "__main__":
    main()
