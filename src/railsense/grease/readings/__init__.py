"""From time to distance: the cart's readings, checked and placed along the track."""
