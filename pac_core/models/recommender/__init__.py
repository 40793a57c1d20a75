"""Lists of items for users, from who picked what."""
