"""Densities and clusterings of word counts."""
