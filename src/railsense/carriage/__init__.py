"""Tells a wagon's type and view from one reference picture, however unevenly it was scanned."""
