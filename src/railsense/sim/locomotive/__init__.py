"""A locomotive on its route, with its driver and sensors."""
