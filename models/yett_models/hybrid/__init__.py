"""A dense layer that feeds lattices: one net, which runs on two engines."""
