"""Scores the product against simulated or labelled truth."""
