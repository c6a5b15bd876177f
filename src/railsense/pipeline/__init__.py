"""The table of stages, and the ordering and replay that drive them."""
