"""The calibrated lattice ensemble."""
