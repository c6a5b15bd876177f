"""Wheelset."""
