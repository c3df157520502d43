"""The job on Spark, and its two passes for a caller's own DataFrames. `run.py` has the overview."""

import re
import warnings

import pyspark

from hacseg.errors import HacsegError

if tuple(map(int, re.findall(r"\d+", pyspark.__version__)[:2])) < (3, 5):
    raise HacsegError(f"hacseg needs Spark 3.5 or later, and this is Spark {pyspark.__version__}")

# Spark asks for pandas, which no batch of ours passes through.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")

from hacseg.spark.corpus import CorpusTables, corpus_idf, segment_corpus  # noqa: E402

__all__ = ["CorpusTables", "corpus_idf", "segment_corpus"]
