"""The thesis's drawings."""
