"""Grease."""
