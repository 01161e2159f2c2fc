"""The standalone testbed in a simulator, and on a board."""
