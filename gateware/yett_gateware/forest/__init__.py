"""The forest core."""
