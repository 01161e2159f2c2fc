"""The neural engine: a sequencer, a walker and an array of multipliers."""
