"""A setting is a dataclass field with a help line and limits, which are checked here."""

import difflib
import os
import typing
from collections.abc import Callable, Collection, Mapping
from dataclasses import Field, field, fields
from typing import Any

from hacseg.errors import SettingsError


def setting(default: Any, help: str, **limits: Any) -> Any:
    """A field with its help line and limits: `choices`, `at_least`, `above` or `at_most`.

    `named` gives words that stand for some of its values.
    """
    return field(default=default, metadata={"help": help, **limits})


def value_type(declared: Field) -> type:
    """The type of a setting's value when it has one: `int` for `int | None`."""
    if typing.get_origin(declared.type) is tuple:
        return tuple
    return (typing.get_args(declared.type) or (declared.type,))[0]  # type: ignore[return-value]


def check_known(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise SettingsError(f"unknown setting {name!r}; did you mean {nearest!r}?")


def check_fields(settings: Any) -> None:
    for declared in fields(settings):
        value = getattr(settings, declared.name)
        if value is declared.default:
            continue
        if isinstance(value, str):
            value = declared.metadata.get("named", {}).get(value, value)
        if not (callable(value) and Callable in typing.get_args(declared.type)):
            value = _converted(declared.name, value, value_type(declared))
            _check_limits(declared.name, value, declared.metadata)
            object.__setattr__(settings, declared.name, value)


def _converted(name: str, value: Any, wanted: type) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    elif hasattr(value, "item"):  # a numpy scalar
        value = value.item()
    if (wanted, type(value)) in ((float, int), (tuple, list)):
        value = wanted(value)
    if type(value) is not wanted:
        kind = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
        raise SettingsError(f"{name} must be {kind.get(wanted, 'a list')}, not {value!r}")
    return value


def _check_limits(name: str, value: Any, limits: Mapping[str, Any]) -> None:
    if "choices" in limits and value not in limits["choices"]:
        raise SettingsError(f"{name} must be one of {', '.join(limits['choices'])}, not {value!r}")
    if "at_least" in limits and not value >= limits["at_least"]:
        raise SettingsError(f"{name} must be at least {limits['at_least']}, not {value}")
    if "above" in limits and not value > limits["above"]:
        raise SettingsError(f"{name} must be above {limits['above']}, not {value}")
    if "at_most" in limits and not value <= limits["at_most"]:
        raise SettingsError(f"{name} must be at most {limits['at_most']}, not {value}")
