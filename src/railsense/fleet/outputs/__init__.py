"""The map as tables, GeoJSON and a report."""
