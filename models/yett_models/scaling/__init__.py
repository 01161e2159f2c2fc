"""From a record's codes to the numbers that the kNN and neural engines work on."""
