"""The algorithms, on integer-coded arrays."""
