"""The thesis's chapter 7, and its claims."""
