"""Maximum adhesion with bounds, from a bank of creep curves."""
