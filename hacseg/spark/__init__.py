"""The job on Spark, and its two stages for a caller's own DataFrames."""

from hacseg.spark.corpus import CorpusTables, corpus_idf, segment_corpus

__all__ = ["CorpusTables", "corpus_idf", "segment_corpus"]
