"""The stored runs to one track network, and its hotspots."""
