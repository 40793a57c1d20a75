"""A fitted model as a summary and as a page."""
