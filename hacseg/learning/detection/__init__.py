"""Examples of headings in plain text, and the training of their detector."""
