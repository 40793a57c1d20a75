"""Trees beside their peers."""
