"""UARTBone over a serial port."""

import os
import secrets
import struct
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EAGAIN
from itertools import count

import serial

from yett.device.links import BURST_WORDS, Answer, Link, swap_bytes
from yett_models.errors import DeviceError
from yett_soc.protocol import BAUD, Address

MAX_BAUD = 100_000_000
BITS_PER_BYTE = 10

_WRITE, _READ = 1, 2
_COMMAND = struct.Struct(">BBI")
_SHORTEST_WAIT_SECONDS = 0.02
_LONGEST_WAIT_SECONDS = 0.5
_RECOVERY_SECONDS = 0.5
_WRITE_SECONDS = 5.0
_MOST_STRAY_BYTES = 4096


class UartLink(Link):
    """UARTBone has no framing: answers are known only by their order and length."""

    # One wrong byte spoils a message, so a noisy line needs short ones.
    message_words = (48, 2 * BURST_WORDS)

    def __init__(self, path: str, baud: int = BAUD) -> None:
        self.name = f"serial://{path}"
        self._byte_seconds = BITS_PER_BYTE / baud
        self._tickets = count()
        self._pending: deque[tuple[int, int]] = deque()
        self._sent_by = 0.0
        self._patience = _SHORTEST_WAIT_SECONDS
        # An earlier host may have left in the middle of a command.
        self._in_step = False
        with self._as_device_error():
            self._port = serial.Serial(path, baud, exclusive=True, write_timeout=_WRITE_SECONDS)

    def _write_burst(self, address: int, data: bytes) -> None:
        self._send(_COMMAND.pack(_WRITE, len(data) // 4, address // 4) + swap_bytes(data))

    def request(self, address: int, words: int) -> int:
        ticket = next(self._tickets)
        self._send(_COMMAND.pack(_READ, words, address // 4))
        if self._in_step:
            self._pending.append((ticket, 4 * words))
        return ticket

    def receive(self) -> Answer | None:
        if not self._pending:
            self.recover()
            return None
        ticket, size = self._pending.popleft()
        data = self._read(size)
        if len(data) < size:
            self.recover()
            return None
        return Answer(ticket, swap_bytes(data))

    def recover(self) -> None:
        """Have the device echo a fresh word, and drop all that comes before it.

        A bridge that is stuck inside a command swallows the attempt. Its own time-out frees it
        for a later one.
        """
        self._pending.clear()
        self._in_step = False
        give_up = time.monotonic() + _RECOVERY_SECONDS
        while not self._in_step and time.monotonic() < give_up:
            word, scratch = secrets.token_bytes(4), Address.SCRATCH // 4
            echo = _COMMAND.pack(_WRITE, 1, scratch) + word + _COMMAND.pack(_READ, 1, scratch)
            self._transmit(echo)
            recent, arrived = b"", 0
            while recent != word and arrived < _MOST_STRAY_BYTES and (byte := self._read(1)):
                recent, arrived = recent[-3:] + byte, arrived + 1
            self._in_step = recent == word

    def close(self) -> None:
        self._port.close()

    def _send(self, command: bytes) -> None:
        if not self._in_step:
            self.recover()
        if self._in_step:
            self._transmit(command)

    def _transmit(self, data: bytes) -> None:
        self._sent_by = max(self._sent_by, time.monotonic()) + len(data) * self._byte_seconds
        with self._as_device_error():
            self._port.write(data)

    def _read(self, size: int) -> bytes:
        """Wait the bytes' own time, and a few times the delay that the device last showed."""
        began = time.monotonic()
        due = max(self._sent_by, began) + size * self._byte_seconds
        with self._as_device_error():
            self._port.timeout = due - began + self._patience
            data = self._port.read(size)
        if len(data) < size:
            self._patience = min(2 * self._patience, _LONGEST_WAIT_SECONDS)
        elif size > 1:
            delay = time.monotonic() - due
            self._patience = max(4 * delay, self._patience / 2, _SHORTEST_WAIT_SECONDS)
        return data

    @contextmanager
    def _as_device_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == EAGAIN:
                raise DeviceError(f"{self.name} is in use by another program") from error
            cause = os.strerror(error.errno) if error.errno else "it is not a working serial port"
            raise DeviceError(f"no device at {self.name}: {cause}") from error
