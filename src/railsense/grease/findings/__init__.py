"""What the engineer acts on: curves, dry stretches, applicators, and the change since the last survey."""
