"""The k-nearest-neighbours core."""
