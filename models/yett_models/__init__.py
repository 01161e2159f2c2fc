"""Data, training, integer references and the model file."""
