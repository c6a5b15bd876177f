"""Bags, tables, pictures and video."""
