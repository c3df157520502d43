"""Labelled documents, and what is measured on them or learned from them."""
