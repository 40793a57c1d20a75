"""A folder for each model: its estimator, beside solvers that need only NumPy."""
