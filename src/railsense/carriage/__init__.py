"""Carriage."""
