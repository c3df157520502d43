"""Labelled documents, metrics, evaluation and training."""
