"""A fleet on a real track: runs over planted patches, with the GNSS errors that real trains had there."""
