"""scikit-learn estimators: ids to codes, a call of a solver, and a certificate."""
