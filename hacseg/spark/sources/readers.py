"""Spark's own file readers, kept from globbing, dropping or failing on ordinary names."""

import re

from pyspark.sql import Column, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from hacseg.spark.sources.listing import Listing

_SCHEME_AND_HOST = r"^[a-zA-Z][\w+.-]*:(//[^/]*)?"


def reader(spark: SparkSession) -> DataFrameReader:
    """A reader that takes paths literally, and skips nothing whatever the session says."""
    return spark.read.options(
        __globPaths__="false",
        recursiveFileLookup="true",
        ignoreCorruptFiles="false",
        ignoreMissingFiles="false",
    )


def is_awkward(path: str) -> bool:
    """Whether Spark would drop this file, or fail on its name."""
    name = path.rpartition("/")[2]
    is_unicode = path.isascii() or not re.search("[\ud800-\udfff]", path)
    return name.startswith(("_", ".")) or ":" in name or not is_unicode


def source_column(listing: Listing) -> Column:
    """The path, under the listing's base, of the file that a scanned row is from."""
    path = F.regexp_replace("_metadata.file_path", _SCHEME_AND_HOST, "")
    decoded = F.url_decode(F.replace(path, F.lit("+"), F.lit("%2B")))
    return F.substr(decoded, F.lit(len(re.sub(_SCHEME_AND_HOST, "", listing.base)) + 1))
