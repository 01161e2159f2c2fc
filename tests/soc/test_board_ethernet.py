"""What a board's Ethernet has and the simulator's lacks: two clocks, the preamble and the FCS."""

import struct
import zlib

import pytest
from liteeth.common import eth_phy_description
from litex.gen import LiteXModule
from litex.gen.sim import passive, run_simulation
from litex.soc.interconnect import stream

from yett_soc.bridges import EthernetBridge

BOARD_MAC, HOST_MAC = bytes.fromhex("00005e005301"), bytes.fromhex("00005e005302")
BOARD_IP, HOST_IP = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
PREAMBLE = b"\x55" * 7 + b"\xd5"
ETHERBONE = bytes.fromhex("4e6f104400000000")


def on_wire(kind, payload, to=BOARD_MAC, sender=HOST_MAC):
    frame = (to + sender + struct.pack(">H", kind) + payload).ljust(60, b"\0")
    return PREAMBLE + frame + struct.pack("<I", zlib.crc32(frame))


def arp(operation, sender, target):
    return struct.pack(">HHBBH", 1, 0x800, 6, 4, operation) + sender + target


def read_request(addresses):
    record = struct.pack(f">4B{len(addresses) + 1}I", 0, 15, 0, len(addresses), 0, *addresses)
    udp = struct.pack(">4H", 5000, 1234, 16 + len(record), 0) + ETHERBONE + record
    header = struct.pack(">HHIBBH", 0x4500, 20 + len(udp), 0, 64, 17, 0) + HOST_IP + BOARD_IP
    checksum = -sum(struct.unpack(">10H", header)) % 0xFFFF
    return on_wire(0x800, header[:10] + struct.pack(">H", checksum) + header[12:] + udp)


class Phy(LiteXModule):
    dw = 8

    def __init__(self):
        self.sink = stream.Endpoint(eth_phy_description(8))
        self.source = stream.Endpoint(eth_phy_description(8))
        self.comb += self.sink.ready.eq(1)
        self.sent = []

    def deliver(self, frame):
        for index, byte in enumerate(frame, 1):
            yield self.source.valid.eq(1)
            yield self.source.data.eq(byte)
            yield self.source.last.eq(index == len(frame))
            yield
        yield self.source.valid.eq(0)
        yield from [None] * 12

    @passive
    def listen(self):
        """As on RGMII, a pause ends a frame."""
        frame = bytearray()
        while True:
            if (yield self.sink.valid):
                frame.append((yield self.sink.data))
            elif frame:
                self.sent.append(bytes(frame))
                frame.clear()
            yield

    def wait_for(self, frames):
        for _ in range(600):
            if len(self.sent) < frames:
                yield


@pytest.mark.full
def test_a_sound_frame_is_answered_without_a_pause_and_a_corrupt_one_is_not():
    phy = Phy()
    bridge = EthernetBridge(phy, int.from_bytes(BOARD_MAC), "192.0.2.1", 75_000_000)
    bridge.submodules += phy
    bus = bridge.bus
    bridge.sync += [bus.ack.eq(bus.cyc & bus.stb & ~bus.ack), bus.dat_r.eq(bus.adr + 1000)]

    def host():
        corrupt = bytearray(read_request([400]))
        corrupt[-1] ^= 1
        yield from phy.deliver(corrupt)
        yield from phy.deliver(read_request(range(0, 80, 4)))
        yield from phy.wait_for(1)
        yield from phy.deliver(on_wire(0x806, arp(2, HOST_MAC + HOST_IP, BOARD_MAC + BOARD_IP)))
        yield from phy.wait_for(2)

    periods = {"sys": 40, "eth_rx": 24, "eth_tx": 24}
    run_simulation(bridge, {"eth_rx": host(), "eth_tx": phy.listen()}, clocks=periods)

    question, answer = phy.sent
    assert question[20:46] == b"\x08\x06" + arp(1, BOARD_MAC + BOARD_IP, question[40:46])
    assert question == on_wire(0x806, question[22:-4], b"\xff" * 6, BOARD_MAC)
    assert answer == on_wire(0x800, answer[22:-4], HOST_MAC, BOARD_MAC)
    assert struct.unpack(">20I", answer[66:-4]) == tuple(range(1000, 1020))
