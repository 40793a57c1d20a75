"""What the workflow's scripts compute: tidy rows from splits, and summaries from rows."""
