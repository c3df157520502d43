"""Build what spark-submit ships: hacseg and the libraries it needs, as they are installed here.

python -m hacseg.spark.bundle dist/hacseg.tar.gz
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

_PACKAGE = Path(hacseg.__file__).parent
_EXTRAS = ("docx", "pdf", "tokens")  # what executors may use; shipped where installed
_CLUSTERS_OWN = ("pyspark", "py4j")


def build_bundle(target: Path) -> None:
    """An archive for the executors' `PYTHONPATH`. It holds no interpreter and no absolute path."""
    files = dict(_library_files())
    files |= {path.relative_to(_PACKAGE.parent).as_posix(): path for path in _PACKAGE.rglob("*")}
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}")
    with tarfile.open(partial, "w:gz", compresslevel=1, dereference=True) as archive:
        for name, path in sorted(files.items()):
            if path.is_file() and not {"__pycache__", "..", "tests"} & set(name.split("/")):
                archive.add(path, name)
    partial.replace(target)


def _library_files() -> Iterator[tuple[str, Path]]:
    waiting, seen = _own_requirements(), set(_CLUSTERS_OWN)
    while waiting:
        requirement = Requirement(waiting.pop())
        if requirement.name in seen or not _applies(requirement):
            continue
        seen.add(requirement.name)
        for library in metadata.distributions(name=requirement.name):
            waiting += [line for line in library.requires or () if "extra ==" not in line]
            yield from ((file.as_posix(), Path(str(file.locate()))) for file in library.files or ())
            break


def _own_requirements() -> list[str]:
    try:
        return metadata.requires("hacseg") or []
    except metadata.PackageNotFoundError:  # run from a clone
        project = tomllib.loads((_PACKAGE.parent / "pyproject.toml").read_text())["project"]
        extras = project["optional-dependencies"]
        return [*project["dependencies"], *(line for name in _EXTRAS for line in extras[name])]


def _applies(requirement: Requirement) -> bool:
    marker = requirement.marker
    return marker is None or any(marker.evaluate({"extra": extra}) for extra in _EXTRAS)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m hacseg.spark.bundle", description=__doc__)
    parser.add_argument("target", nargs="?", type=Path, default=Path("dist/hacseg.tar.gz"))
    target = parser.parse_args().target
    if not target.name.endswith((".tar.gz", ".tgz")):
        parser.error("the bundle's name must end in .tar.gz, by which Spark knows to unpack it")
    build_bundle(target)
    print(
        f"Wrote {target} ({target.stat().st_size / 1e6:,.0f} MB), for Python "
        f"{sys.version_info.major}.{sys.version_info.minor} on this platform. Give spark-submit:\n"
        f"  --archives {target}#bundle --conf spark.executorEnv.PYTHONPATH=bundle"
    )


if __name__ == "__main__":
    main()
