"""Path extraction, beside the array."""
