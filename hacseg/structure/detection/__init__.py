"""Headings that carry no markup, found in plain text by a trained classifier."""
