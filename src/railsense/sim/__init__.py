"""Stand-ins for hardware. No estimator imports this package."""
