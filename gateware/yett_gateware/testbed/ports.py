"""The testbed as seen from outside. Importing this needs no Migen."""

MODULE = "yett_testbed"
VERILOG = f"{MODULE}.v"

CLOCK = "clk"
COUNT_BITS = 16
OUTPUTS = {"samples_done": COUNT_BITS, "successes": COUNT_BITS, "training_mode": 1, "done": 1}

MAX_SAMPLES = (1 << COUNT_BITS) - 1
# The true class of a row whose label the model never learnt. No verdict has it.
TRUTH_BITS = 8
NO_CLASS = (1 << TRUTH_BITS) - 1
