"""Frames, still pictures, line scans and video."""
