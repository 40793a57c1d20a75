"""Cross-validation of any model, beside the trivial answer."""
