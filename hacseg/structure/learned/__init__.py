"""The learned proximity test: features of each gap, a small network, and calibrated cuts."""
