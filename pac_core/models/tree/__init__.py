"""Trees of clusterings over many columns: model (5.6)."""
