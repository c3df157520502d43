"""The job's input, whatever its format and file system, as one DataFrame of input rows."""

from hacseg.spark.sources.frames import rows_from_frame
from hacseg.spark.sources.source import Source, is_read_failure, read_source

__all__ = ["Source", "is_read_failure", "read_source", "rows_from_frame"]
