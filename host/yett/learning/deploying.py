"""Reaching the device that is to keep a learning model."""

from contextlib import ExitStack

from yett.device import Device, connect
from yett.device.base import describe
from yett.environment import default_device
from yett_models.errors import DeviceError
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import Rule
from yett_models.model import Model

# A model with more may well outgrow the simulator that just holds it, and gets the largest.
_FEW_CLASSES = 16


def reach(
    stack: ExitStack,
    device: Device | str | None,
    model: Model,
    options: LearnOptions,
    *,
    replace: bool,
) -> Device:
    """A forest with the same schema may be one that an earlier run left there. Any other model is
    someone's detector, and is not displaced unasked."""
    if not isinstance(device, Device):
        novelty = Rule.NOVELTY in options.active_rules
        name = device or default_device()
        sized_for = model if len(model.classes) <= _FEW_CLASSES else None
        device = stack.enter_context(connect(name, model=sized_for, novelty=novelty))
    kept, ours = device.status().model, describe(model, 0)
    if kept and (kept.engine, kept.schema) != (ours.engine, ours.schema) and not replace:
        raise DeviceError(
            f"{device.name} is running an unrelated {kept.engine} model (version {kept.version}), "
            "not a forest with this one's schema (the same features, coded in the same way); "
            "learning would take its place for good, so give --replace if that is meant"
        )
    return device
