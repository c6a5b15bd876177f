"""How often a wagon is named right."""
