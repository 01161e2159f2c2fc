"""The SoC on LiteX's Verilator flow."""
