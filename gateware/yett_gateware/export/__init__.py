"""A core as standalone Verilog, for designs other than Yett's SoC."""
