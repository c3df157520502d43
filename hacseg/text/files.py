"""Writing a local file whole or not at all."""

import os
from pathlib import Path


def replace_file(target: Path, data: bytes) -> None:
    """A failed write leaves an earlier file as it was."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        partial.write_bytes(data)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
