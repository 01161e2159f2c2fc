"""The lattice core."""
