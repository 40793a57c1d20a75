"""The ring of Gaussians of section 8.1.1."""
