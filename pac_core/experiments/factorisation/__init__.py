"""Matrix factorisation, and clusterings shared with attributes."""
