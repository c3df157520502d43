"""The errors that users can act on. Each message is one line."""

import importlib
from types import ModuleType


class HacsegError(Exception):
    """A problem with the input, the settings or the environment, rather than a bug."""


class SettingsError(HacsegError, ValueError):
    """A setting is unknown or has an impossible value."""


class InputError(HacsegError, ValueError):
    """A file or document cannot be read. The message serves as a reject's reason."""


class MissingExtraError(HacsegError, ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"{module} is not installed: run {_installing(extra)}") from error


def _installing(extra: str) -> str:
    from importlib import metadata

    in_clone = f'`pip install ".[{extra}]"` in a clone of hacseg'
    for installed in metadata.distributions(name="hacseg"):
        lines = (line.partition("; extra == ") for line in installed.requires or ())
        wanted = " ".join(f'"{name}"' for name, _, of in lines if of.strip("'\"") == extra)
        return f"`pip install {wanted}`, or {in_clone}"
    return in_clone
