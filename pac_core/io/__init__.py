"""Users' tables in and out, and model files."""
