"""Tells a wagon's type and view from one reference picture, however unevenly it was scanned.

The steps are `scanning`, `detection` and `matching`. The commands take them one at a time, and `stage` all at once.
"""
