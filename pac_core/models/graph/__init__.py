"""One clustering of a graph's nodes, for both ends of its edges."""
