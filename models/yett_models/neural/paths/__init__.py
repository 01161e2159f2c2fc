"""The paths of a net: which inputs of each layer mattered to a record."""
