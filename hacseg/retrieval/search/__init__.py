"""The search index of a run: how it is written, kept up to date and queried."""
