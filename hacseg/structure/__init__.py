"""From terms to a tree, and from the tree to boundaries, outlines, titles and chunks."""
