"""The research data sets: their catalog, downloads and splits, and generated data."""
