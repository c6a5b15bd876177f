"""From axle signals to the adhesion in use and the adhesion available."""
