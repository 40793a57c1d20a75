"""The estimators' three bases, and mixins that add methods but no state."""
