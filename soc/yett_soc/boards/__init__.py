"""Real boards: their targets, bitstreams and loader."""
