"""Using chunks in search: the best spans for a query, and adapters for RAG frameworks."""
