"""Finding passages: the search index, the best spans for hits, and adapters for RAG frameworks."""
