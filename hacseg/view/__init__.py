"""Tables of contents, plots and pages for a browser."""
