"""A sum of small co-clusterings, sampled, for ratings."""
