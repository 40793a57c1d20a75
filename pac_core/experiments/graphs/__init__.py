"""Graph clustering beside its peers."""
