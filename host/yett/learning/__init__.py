"""The learning loop: a device mirrors records, they get labels, and a better model swaps in."""
