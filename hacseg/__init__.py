"""Topical boundaries and nested outlines for every document in a collection."""
