"""Co-clustering of counts: model (4.15)."""
