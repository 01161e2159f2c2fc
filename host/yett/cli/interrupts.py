"""Ctrl-C, a request to terminate and a closed terminal all unwind the command in the same way."""

import math
import signal
import time
from typing import Any, Self

# An impatient second Ctrl-C must not cut short the removal of drafts and simulators.
_CLEANUP_SECONDS = 3


class Interrupts:
    """While entered, each of these signals raises `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self._last = -math.inf
        self._previous: dict[int, Any] = {}

    @property
    def seen(self) -> bool:
        return self._last > -math.inf

    def __enter__(self) -> Self:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
            numbers.append(signal.SIGHUP)
        self._previous = {number: signal.signal(number, self._handle) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, signal.SIG_IGN if self.seen else handler)

    def _handle(self, *_: object) -> None:
        if time.monotonic() - self._last > _CLEANUP_SECONDS:
            self._last = time.monotonic()
            raise KeyboardInterrupt
