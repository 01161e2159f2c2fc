"""Messages as bytes: a payload, then a trailer whose last word is the checksum of all before it."""

import zlib
from typing import NamedTuple

import numpy as np

from yett_soc.protocol import TRAILER


class Message(NamedTuple):
    """`code` is a `Command` in a request, and a `Result` in a reply."""

    session: int
    sequence: int
    code: int
    payload: bytes = b""

    def encode(self) -> bytes:
        trailer = np.zeros((), TRAILER)
        trailer["session"], trailer["sequence"] = self.session, self.sequence
        trailer["code"], trailer["length"] = self.code, len(self.payload) // 4
        checked = self.payload + trailer.tobytes()[:-4]
        return checked + zlib.crc32(checked).to_bytes(4, "little")

    @classmethod
    def decode(cls, data: bytes) -> "Message | None":
        """The message that ends where `data` does, if it is whole."""
        end = len(data) - TRAILER.itemsize
        if end < 0:
            return None
        trailer = np.frombuffer(data, TRAILER, offset=end)[0]
        start = end - 4 * int(trailer["length"])
        if start < 0 or zlib.crc32(data[start:-4]) != trailer["checksum"]:
            return None
        session, sequence, code = trailer[["session", "sequence", "code"]].item()
        return cls(session, sequence, code, data[start:end])


def pack(layout: np.dtype, *fields: object) -> bytes:
    return np.array(fields, layout).tobytes()
