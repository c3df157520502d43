"""The output tables' columns. Spark's schemas derive from these."""

from collections.abc import Collection

import pyarrow as pa

from hacseg.text.batches import REJECTS_SCHEMA
from hacseg.text.document import BLOCK_TYPE, CUE_TYPE, INPUT_SCHEMA

_TEXT, _NUMBER = pa.string(), pa.int32()
_TEXTS, _NUMBERS = pa.list_(_TEXT), pa.list_(_NUMBER)
_PLACE = [
    (name, _NUMBER)
    for name in ("start_char", "end_char", "start_unit", "end_unit", "start_page", "end_page")
]
_TIMES = [("start_time", pa.float64()), ("end_time", pa.float64())]

SCHEMAS = {
    "documents": pa.schema(
        [
            ("doc_id", _TEXT),
            ("source", _TEXT),
            ("content_hash", _TEXT),
            ("language", _TEXT),
            ("method", _TEXT),
            ("unit", _TEXT),
            ("characters", _NUMBER),
            ("boundaries", _NUMBERS),
            ("outline", _TEXT),
            ("unit_starts", _NUMBERS),
            ("merges", _NUMBERS),
            ("proximities", pa.list_(pa.float64())),
            ("proposed_levels", pa.list_(pa.int8())),
            ("blocks", pa.list_(BLOCK_TYPE)),
            ("page_starts", _NUMBERS),
            ("title", _TEXT),
            ("format", _TEXT),
            ("pages_without_text", _NUMBERS),
            ("cues", pa.list_(CUE_TYPE)),
            ("detected_blocks", pa.list_(BLOCK_TYPE)),
        ]
    ),
    "segments": pa.schema(
        [
            ("doc_id", _TEXT),
            ("segment_id", _TEXT),
            ("ordinal", _NUMBER),
            *_PLACE,
            ("title", _TEXT),
            ("keywords", _TEXTS),
            ("heading_path", _TEXTS),
            ("text", _TEXT),
            ("text_hash", _TEXT),
            *_TIMES,
        ]
    ),
    "outline": pa.schema(
        [
            ("doc_id", _TEXT),
            ("section_id", _TEXT),
            ("parent_id", _TEXT),
            ("level", _NUMBER),
            ("ordinal", _NUMBER),
            *_PLACE,
            ("title", _TEXT),
            ("keywords", _TEXTS),
            ("origin", _TEXT),
            ("strength", pa.float64()),
            *_TIMES,
        ]
    ),
    "chunks": pa.schema(
        [
            ("doc_id", _TEXT),
            ("chunk_id", _TEXT),
            ("section_id", _TEXT),
            ("previous_id", _TEXT),
            ("next_id", _TEXT),
            ("ordinal", _NUMBER),
            ("start_char", _NUMBER),
            ("end_char", _NUMBER),
            ("size", _NUMBER),
            ("heading_path", _TEXTS),
            ("text", _TEXT),
            ("text_hash", _TEXT),
            ("start_page", _NUMBER),
            ("end_page", _NUMBER),
            *_TIMES,
            ("language", _TEXT),
        ]
    ),
    "rejects": REJECTS_SCHEMA,
}
TABLES_WITH_METADATA = ("documents", "segments", "chunks")
# Output format 1 lacked these columns, so users' metadata may already have their names.
_YIELDING = frozenset(
    [
        *("format", "pages_without_text", "cues", "detected_blocks"),
        *("text_hash", "start_time", "end_time"),
    ]
)
_RESERVED = {name for table in TABLES_WITH_METADATA for name in SCHEMAS[table].names} - _YIELDING


def output_schemas(input_schema: pa.Schema) -> dict[str, pa.Schema]:
    """Each table's schema: our columns, then the input's metadata in the tables that take it.

    Metadata named like a reserved column is renamed: `title` becomes `metadata_title`. In any other
    clash the metadata keeps its name, and our `format` becomes `hacseg_format`.
    """
    metadata = [
        field.with_nullable(True) for field in input_schema if field.name not in INPUT_SCHEMA.names
    ]
    if not metadata:
        return SCHEMAS
    metadata = [
        field.with_name(f"metadata_{field.name}") if field.name.lower() in _RESERVED else field
        for field in metadata
    ]
    given = {field.name.lower() for field in metadata}
    return SCHEMAS | {
        table: pa.schema(
            [
                *(field.with_name(_free_name(field.name, given)) for field in SCHEMAS[table]),
                *metadata,
            ]
        )
        for table in TABLES_WITH_METADATA
    }


def own_column(name: str, stored: Collection[str]) -> str | None:
    """What our column `name` is called among a stored table's columns, if it is there."""
    names = (f"hacseg_{name}", name)
    return next((found for found in names if found in stored), None)


def _free_name(name: str, taken: Collection[str]) -> str:
    return f"hacseg_{name}" if name in taken else name
