"""Readers, public and generated data sets, and splits."""
