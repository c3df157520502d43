"""Runs on disk: committing, pruning and reading them, without Spark."""
