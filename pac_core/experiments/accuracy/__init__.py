"""Rating predictors beside their peers."""
