"""Step 1: axle signals and ground speed to the adhesion in use, and the slip, of each axle."""
