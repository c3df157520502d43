"""The calls that users make without Spark, and their results."""
