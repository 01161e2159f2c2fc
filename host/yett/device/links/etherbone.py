"""Etherbone over UDP, one record to a datagram.

LiteX's own client waits for each read and builds packets word by word, so it cannot keep a link
full.
"""

import secrets
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager

from yett.device.links import BURST_WORDS, Answer, Link, swap_bytes
from yett_models.errors import DeviceError

# Magic, version 1, 32-bit addresses and data, padding; then a record with all four bytes enabled.
_PREFIX = bytes.fromhex("4e6f 10 44 00000000 00 0f")
_HEADER = struct.Struct(f">{len(_PREFIX)}sBBI")
_RETRY_SECONDS = 0.25


class EtherboneLink(Link):
    # A slot keeps the datagrams that did arrive, so large messages survive a lossy link.
    message_words = (8 * BURST_WORDS, 8 * BURST_WORDS)

    def __init__(self, host: str, port: int) -> None:
        self.name = f"udp://{host}:{port}"
        self._ticket = secrets.randbits(31)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.settimeout(_RETRY_SECONDS)
        try:
            with self._as_device_error():
                self._socket.connect((host, port))
        except DeviceError:
            self.close()
            raise

    def _write_burst(self, address: int, data: bytes) -> None:
        self._send(_HEADER.pack(_PREFIX, len(data) // 4, 0, address) + swap_bytes(data))

    def request(self, address: int, words: int) -> int:
        self._ticket = (self._ticket + 1) % (1 << 32)
        addresses = struct.pack(f">{words}I", *range(address, address + 4 * words, 4))
        self._send(_HEADER.pack(_PREFIX, 0, words, self._ticket) + addresses)
        return self._ticket

    def receive(self) -> Answer | None:
        with self._as_device_error():
            try:
                datagram = self._socket.recv(_HEADER.size + 4 * BURST_WORDS)
            except TimeoutError:
                return None
        if len(datagram) < _HEADER.size:
            return None
        _, words, _, ticket = _HEADER.unpack_from(datagram)
        data = datagram[_HEADER.size :]
        return Answer(ticket, swap_bytes(data)) if len(data) == 4 * words else None

    def recover(self) -> None:
        """Datagrams cannot fall out of step."""

    def close(self) -> None:
        self._socket.close()

    def _send(self, datagram: bytes) -> None:
        with self._as_device_error():
            self._socket.send(datagram)

    @contextmanager
    def _as_device_error(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(f"no device at {self.name}: {error.strerror or error}") from error
