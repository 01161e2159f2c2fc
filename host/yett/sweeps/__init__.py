"""Cross-validation of any engine's trainer, over a grid of its options."""
