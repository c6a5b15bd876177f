"""Trains surface models. The only part of railsense that needs the `train` extra."""
