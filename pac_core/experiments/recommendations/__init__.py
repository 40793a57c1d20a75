"""Top-ten lists, beside the most popular items, EASE and ALS."""
