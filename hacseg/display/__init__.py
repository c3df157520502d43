"""How a document or a run shows itself in a terminal, a notebook or a figure."""
