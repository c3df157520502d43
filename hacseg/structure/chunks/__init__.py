"""Chunks: pieces under a hard size cap, cut along the tree."""

from hacseg.structure.chunks.chunker import Chunker, chunker_for

__all__ = ["Chunker", "chunker_for"]
