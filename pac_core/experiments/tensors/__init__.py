"""Recovering a planted tensor."""
