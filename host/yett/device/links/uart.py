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
from yett_soc.protocol import Address

DEFAULT_BAUD = 1_000_000
BITS_PER_BYTE = 10

_WRITE, _READ = 1, 2
_COMMAND = struct.Struct(">BBI")
_RETRY_SECONDS = 0.25
_WRITE_SECONDS = 5.0


class UartLink(Link):
    """UARTBone has no framing: answers are known only by their order and length."""

    # One wrong byte spoils a message, so a noisy line needs short ones.
    message_words = (48, 2 * BURST_WORDS)

    def __init__(self, path: str, baud: int = DEFAULT_BAUD) -> None:
        self.name = f"serial://{path}"
        self._byte_seconds = BITS_PER_BYTE / baud
        self._tickets = count()
        self._pending: deque[tuple[int, int]] = deque()
        self._sent_by = 0.0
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
        # A slow device is not a lost one, so it gets a second wait before the costly recovery.
        data = self._read(size)
        data += self._read(size - len(data))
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
        word, scratch = secrets.token_bytes(4), Address.SCRATCH // 4
        self._transmit(_COMMAND.pack(_WRITE, 1, scratch) + word + _COMMAND.pack(_READ, 1, scratch))
        recent = b""
        give_up = time.monotonic() + _WRITE_SECONDS
        while recent != word and time.monotonic() < give_up:
            if not (byte := self._read(1)):
                return
            recent = recent[-3:] + byte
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
        backlog = max(self._sent_by - time.monotonic(), 0)
        with self._as_device_error():
            self._port.timeout = backlog + size * self._byte_seconds + _RETRY_SECONDS
            return self._port.read(size)

    @contextmanager
    def _as_device_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno == EAGAIN:
                raise DeviceError(f"{self.name} is in use by another program") from error
            cause = os.strerror(error.errno) if error.errno else error
            raise DeviceError(f"no device at {self.name}: {cause}") from error
