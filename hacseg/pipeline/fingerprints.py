"""A digest of what results depend on besides our own code."""

import hashlib
import unicodedata
from functools import cache
from importlib import metadata, resources

_STEMMERS = ("nltk", "pystemmer")


@cache
def resources_fingerprint() -> str:
    """Covers the lexicon, the word tables, the shipped weights, the stemmers and Unicode."""
    versions = [*map(metadata.version, _STEMMERS), unicodedata.unidata_version]
    digest = hashlib.sha256(" ".join(versions).encode())
    folders = [resources.files("hacseg") / "data"]
    for folder in folders:
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
            if entry.is_dir():
                folders.append(entry)
            elif entry.name != "model.npz":  # it has a fingerprint of its own, if it is used
                digest.update(entry.read_bytes())
    return digest.hexdigest()[:16]
