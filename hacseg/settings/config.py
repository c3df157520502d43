"""Settings from a TOML file and from flags."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from hacseg.errors import SettingsError
from hacseg.settings.document import Settings
from hacseg.settings.fields import check_known
from hacseg.settings.job import JobSettings


def load_settings(config: str | None, flags: Mapping[str, Any]) -> tuple[Settings, JobSettings]:
    """Settings from a TOML file, overridden by flags."""
    values = {**(_read_toml(config) if config else {}), **flags}
    for_documents, for_job = ([s.name for s in fields(kind)] for kind in (Settings, JobSettings))
    check_known(values, [*for_documents, *for_job])
    return (
        Settings(**{name: values[name] for name in for_documents if name in values}),
        JobSettings(**{name: values[name] for name in for_job if name in values}),
    )


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SettingsError(f"cannot read the configuration {path}: {error}") from error
