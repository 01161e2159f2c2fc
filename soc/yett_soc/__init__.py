"""The LiteX SoC, its simulator and their builds."""
