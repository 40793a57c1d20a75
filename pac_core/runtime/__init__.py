"""Threads, compilation and progress, which never change a result."""
