"""A vehicle's components and look to its type and view."""
