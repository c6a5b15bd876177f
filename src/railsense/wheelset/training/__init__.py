"""Trains a twist classifier. Only the three methods of the paper need torch."""
