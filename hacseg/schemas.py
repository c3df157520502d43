"""The output tables' columns. Spark's schemas derive from these."""

import pyarrow as pa

from hacseg.text.batches import REJECTS_SCHEMA
from hacseg.text.document import BLOCK_TYPE, INPUT_SCHEMA

_TEXT, _NUMBER = pa.string(), pa.int32()
_TEXTS, _NUMBERS = pa.list_(_TEXT), pa.list_(_NUMBER)
_PLACE = [
    (name, _NUMBER)
    for name in ("start_char", "end_char", "start_unit", "end_unit", "start_page", "end_page")
]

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
        ]
    ),
    "rejects": REJECTS_SCHEMA,
}
TABLES_WITH_METADATA = ("documents", "segments", "chunks")


def output_schemas(input_schema: pa.Schema) -> dict[str, pa.Schema]:
    """Each table's schema, with the input's metadata columns at the end of those that take them.

    One that is named like a column of ours, as `title` often is, becomes `metadata_title`.
    """
    metadata = [
        field.with_nullable(True) for field in input_schema if field.name not in INPUT_SCHEMA.names
    ]
    taken = {name for table in TABLES_WITH_METADATA for name in SCHEMAS[table].names}
    metadata = [
        field.with_name(f"metadata_{field.name}") if field.name.lower() in taken else field
        for field in metadata
    ]
    return {
        table: pa.schema([*schema, *metadata]) if table in TABLES_WITH_METADATA else schema
        for table, schema in SCHEMAS.items()
    }
