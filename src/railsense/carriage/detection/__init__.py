"""A vehicle's picture to its components."""
