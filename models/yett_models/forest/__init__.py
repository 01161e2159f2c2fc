"""The forest engine: decision trees whose leaves add scores to a sum for each class."""
