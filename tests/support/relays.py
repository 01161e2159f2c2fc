"""Bad cables: relays on loopback and on pseudo-terminals that damage what they carry."""

import os
import random
import select
import socket
import threading
import tty
from urllib.parse import urlsplit

_TICK_SECONDS = 0.02


class Relay:
    """Runs `_carry` in a thread. Set `cut` to lose everything."""

    def __init__(self, share, seed):
        self.share, self.cut, self.faults = share, False, 0
        self._random = random.Random(seed)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def _strikes(self):
        struck = self._random.random() < self.share
        self.faults += struck
        return struck

    def _run(self):
        while not self._stopping.is_set():
            self._carry(select.select(self._ends, [], [], _TICK_SECONDS)[0])

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        self._close()


class LossyUdp(Relay):
    """Drops, repeats and delays a share of the datagrams each, in both directions."""

    def __init__(self, address, share=0.05, seed=0):
        super().__init__(share, seed)
        self._ends = [socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2)]
        for end in self._ends:
            end.bind(("127.0.0.1", 0))
        self.address = "udp://{}:{}".format(*self._ends[0].getsockname())
        self._peers = [None, ("127.0.0.1", urlsplit(address).port)]
        self._held = []

    def _carry(self, ready):
        for end in ready:
            side = self._ends.index(end)
            datagram, self._peers[side] = end.recvfrom(2048)
            if self.cut or self._strikes():
                continue
            for _ in range(1 + self._strikes()):
                # A long delay lands a datagram in a slot that has moved on to a later message.
                overtakers = self._random.choice([1, 2, 5, 60]) if self._strikes() else 0
                self._held.append([overtakers, 1 - side, datagram])
        for entry in list(self._held):
            entry[0] -= 1
            if entry[0] < 0:
                self._held.remove(entry)
                self._ends[entry[1]].sendto(entry[2], self._peers[entry[1]])

    def _close(self):
        for end in self._ends:
            end.close()


class NoisySerial(Relay):
    """Changes, loses or doubles a share of the bytes, in both directions."""

    def __init__(self, address, share, seed=0):
        super().__init__(share, seed)
        near, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        self.address = f"serial://{os.ttyname(self._terminal)}"
        self._ends = [near, os.open(urlsplit(address).path, os.O_RDWR | os.O_NOCTTY)]

    def _damage(self, byte):
        return self._random.choice([[byte ^ self._random.randrange(1, 256)]] * 6 + [[], [byte] * 2])

    def _carry(self, ready):
        for end in ready:
            data = os.read(end, 1024)
            sent = [b for byte in data for b in (self._damage(byte) if self._strikes() else [byte])]
            if not self.cut:
                os.write(self._ends[end == self._ends[0]], bytes(sent))

    def _close(self):
        for end in (*self._ends, self._terminal):
            os.close(end)
