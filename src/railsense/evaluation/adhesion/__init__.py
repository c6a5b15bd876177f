"""How close the estimates of adhesion come to the truth."""
