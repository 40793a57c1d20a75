"""Ranking features by their bounds: section 5.1."""
