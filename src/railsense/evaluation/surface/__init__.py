"""How well the camera tells the state of the rail."""
