"""Each recording to a stored run: a row for each cell of track."""
