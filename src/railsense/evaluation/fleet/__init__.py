"""How well the fleet's map finds slippery places, and at what cost."""
