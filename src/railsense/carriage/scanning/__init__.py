"""A passing train to a picture of each vehicle."""
