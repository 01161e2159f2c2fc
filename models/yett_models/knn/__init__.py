"""The k-nearest-neighbours engine."""
