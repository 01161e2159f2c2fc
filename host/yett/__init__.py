"""Yett: a machine-learning network intrusion detector on an FPGA."""
