"""Trains the component detector. Only this package needs PyTorch."""
