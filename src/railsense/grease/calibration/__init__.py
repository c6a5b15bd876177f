"""From fluorescence to grease thickness."""
