"""The two fuzzy controllers of the paper: defined in scikit-fuzzy, run from a table."""
