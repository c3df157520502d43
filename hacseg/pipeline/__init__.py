"""The core as one step: batches of input rows in, rows of the output tables out."""
