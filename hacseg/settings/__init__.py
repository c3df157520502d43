"""Every setting with its default. Keywords, flags and TOML keys all come from these fields."""

from hacseg.settings.config import load_settings
from hacseg.settings.document import FILE_FORMATS, ROW_FORMATS, Settings
from hacseg.settings.job import JobSettings

__all__ = ["FILE_FORMATS", "ROW_FORMATS", "JobSettings", "Settings", "load_settings"]
