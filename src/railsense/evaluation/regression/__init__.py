"""The regression bags, and their checks against the truth."""
