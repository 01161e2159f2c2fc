"""Links carry reads and writes to a device's bus. Any of them may be lost or damaged."""

from abc import ABC, abstractmethod
from array import array
from typing import NamedTuple

# Both bridges count the words of a burst in one byte.
BURST_WORDS = 255


class Answer(NamedTuple):
    ticket: int
    data: bytes


class Link(ABC):
    """Data is little-endian words, and addresses count bytes. Only `receive` waits."""

    name: str

    # The range of message sizes that suits the link. A session starts small, and grows its
    # messages while they arrive whole.
    message_words: tuple[int, int]

    def write(self, address: int, data: bytes) -> None:
        for start in range(0, len(data), 4 * BURST_WORDS):
            self._write_burst(address + start, data[start : start + 4 * BURST_WORDS])

    @abstractmethod
    def _write_burst(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def request(self, address: int, words: int) -> int:
        """Ask for one burst, and return the ticket that its answer will carry."""

    @abstractmethod
    def receive(self) -> Answer | None:
        """The next answer, or None if it is time to ask again."""

    @abstractmethod
    def recover(self) -> None:
        """Get back in step after an answer that made no sense. Pending answers may be lost."""

    @abstractmethod
    def close(self) -> None: ...


def swap_bytes(words: bytes) -> bytes:
    """Both bridges send a word's highest byte first."""
    swapped = array("I", words)
    swapped.byteswap()
    return swapped.tobytes()
