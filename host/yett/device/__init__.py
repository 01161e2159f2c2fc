"""Devices: the integer reference, and the driver for simulators and boards."""

from yett.device.base import Device
from yett.device.connection import connect

__all__ = ["Device", "connect"]
