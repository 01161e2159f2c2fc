"""Settings that come from the environment."""

import os


def named_device() -> str | None:
    return os.environ.get("YETT_DEVICE") or None


def default_device() -> str:
    return named_device() or "sim"
