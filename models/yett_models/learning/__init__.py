"""Continual learning: what a device should mirror, and a better forest from the labels."""
