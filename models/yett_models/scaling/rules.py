"""The ways in which a trainer may scale a numeric column."""

from typing import Literal, get_args

ScalingRule = Literal["auto", "linear", "logarithmic", "standard", "none"]
SCALING_RULES: tuple[ScalingRule, ...] = get_args(ScalingRule)
