import os
import subprocess
import sys
import threading
import tomllib

import numba
import pytest
from conftest import ROOT
from packaging.requirements import Requirement

import hacseg

CALL = """
import numpy as np
from hacseg.text.buffers import looked_up
print(looked_up(np.arange(5), np.array([3]))[0])
"""


def test_machine_code_is_kept_and_a_damaged_file_is_compiled_again(tmp_path):
    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", CALL],
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        assert done.stdout == "3\n"
        return "compiling" in done.stderr

    assert (compiles(), compiles()) == (True, False)
    [file] = tmp_path.glob("*/looked_up-*")
    file.write_bytes(file.read_bytes()[:100])
    assert (compiles(), compiles()) == (True, False)


def test_numba_is_bounded_at_the_version_under_test():
    """The cache uses numba's private interface, so a newer numba must pass these tests first."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    [allowed] = (r.specifier for r in map(Requirement, listed) if r.name == "numba")
    major, minor = numba.version_info.short
    assert numba.__version__ in allowed and f"{major}.{minor + 1}" not in allowed


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_during_a_call_can_segment():
    text = (ROOT / "samples/corpus/moon.txt").read_text()
    expected, stop = hacseg.segment(text).outline, threading.Event()

    def work():
        while not stop.is_set():
            assert hacseg.segment(text * 20).outline

    thread = threading.Thread(target=work)
    thread.start()
    try:
        for _ in range(20):
            if not (child := os.fork()):
                threading.Timer(20, os._exit, [2]).start()
                os._exit(hacseg.segment(text).outline != expected)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        stop.set()
        thread.join()
