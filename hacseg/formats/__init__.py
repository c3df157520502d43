"""From files to texts and their headings, without Spark. Parsers load when first needed."""

from hacseg.formats.documents import parse_bytes, parse_text, read_file
from hacseg.formats.names import format_of, list_files
from hacseg.formats.rows import read_rows

__all__ = ["format_of", "list_files", "parse_bytes", "parse_text", "read_file", "read_rows"]
