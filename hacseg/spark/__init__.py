"""The job on Spark, and its two passes for a caller's own DataFrames. `run.py` has the overview."""

import warnings

from hacseg.spark.versions import check_spark

check_spark()

# Spark asks for pandas, which no batch of ours passes through.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")

from hacseg.spark.corpus import CorpusTables, corpus_idf, segment_corpus  # noqa: E402

__all__ = ["CorpusTables", "corpus_idf", "segment_corpus"]
