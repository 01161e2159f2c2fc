"""A core with its model and test rows in ROM, which needs nothing but a clock."""
