"""What a board's Ethernet has and the simulator's lacks: two clocks, the preamble and the FCS."""

import struct
import subprocess
import zlib
from itertools import groupby
from types import SimpleNamespace

from liteeth.common import eth_phy_description
from litex.build.sim import SimPlatform
from litex.soc.interconnect import stream
from migen import Cat, ClockDomain, Signal

from yett_soc.bridges import EthernetBridge
from yett_soc.cache import run_tool

BOARD_MAC, HOST_MAC = bytes.fromhex("00005e005301"), bytes.fromhex("00005e005302")
BOARD_IP, HOST_IP = bytes([192, 0, 2, 1]), bytes([192, 0, 2, 2])
PREAMBLE = b"\x55" * 7 + b"\xd5"
ETHERBONE = bytes.fromhex("4e6f104400000000")

# The clocks stand as 125 MHz to 75.
BENCH = """
#include <cstdio>
#include "Vtop.h"
int main() {
    Vtop top;
    for (unsigned time = 1, beat;; time++) {
        top.fast = time / 3 % 2;
        top.slow = time / 5 % 2;
        top.eval();
        if (time % 6) continue;
        if (scanf("%u", &beat) != 1) return 0;
        top.rx = beat;
        printf("%u ", top.tx);
    }
}
"""


def on_wire(kind, payload, to=BOARD_MAC, sender=HOST_MAC):
    frame = (to + sender + struct.pack(">H", kind) + payload).ljust(60, b"\0")
    return PREAMBLE + frame + struct.pack("<I", zlib.crc32(frame))


def arp(operation, sender, target):
    return struct.pack(">HHBBH", 1, 0x800, 6, 4, operation) + sender + target


def read_request(addresses):
    record = struct.pack(f">4B{len(addresses) + 1}I", 0, 15, 0, len(addresses), 0, *addresses)
    udp = struct.pack(">4H", 5000, 1234, 16 + len(record), 0) + ETHERBONE + record
    return ip_packet(17, udp)


def ip_packet(protocol, payload):
    header = struct.pack(">HHIBBH", 0x4500, 20 + len(payload), 0, 64, protocol, 0)
    return on_wire(0x800, checksummed(header + HOST_IP + BOARD_IP, 10) + payload)


def checksummed(data, at):
    checksum = -sum(struct.unpack(f">{len(data) // 2}H", data)) % 0xFFFF
    return data[:at] + struct.pack(">H", checksum) + data[at + 2 :]


def echo(kind):
    return checksummed(struct.pack(">BBHHH", kind, 0, 0, 7, 1) + bytes(range(22)), 2)


def exchange(frames, folder):
    """The frames that the bridge sends. Its bus answers a read with the word's address + 1000."""
    ends = [stream.Endpoint(eth_phy_description(8)) for _ in range(2)]
    phy = SimpleNamespace(dw=8, sink=ends[0], source=ends[1])
    top = EthernetBridge(phy, int.from_bytes(BOARD_MAC), "192.0.2.1", 75_000_000)
    bus = top.bus
    top.sync += [bus.ack.eq(bus.cyc & bus.stb & ~bus.ack), bus.dat_r.eq(bus.adr + 1000)]
    ports = {n: Signal(w, name=n) for n, w in {"rx": 10, "tx": 9, "slow": 1, "fast": 1}.items()}
    top.comb += [
        Cat(phy.source.data, phy.source.valid, phy.source.last).eq(ports["rx"]),
        ports["tx"].eq(Cat(phy.sink.data, phy.sink.valid)),
        phy.sink.ready.eq(1),
    ]
    for name, clock in {"sys": "slow", "eth_rx": "fast", "eth_tx": "fast"}.items():
        domain = ClockDomain(name)
        top.clock_domains += domain
        top.comb += domain.clk.eq(ports[clock])
    verilog = SimPlatform("SIM", []).get_verilog(top, ios=set(ports.values()), name="top")
    (folder / "top.v").write_text(verilog.main_source)
    (folder / "bench.cpp").write_text(BENCH)
    flags = ["--cc", "--exe", "--build", "-Wno-fatal", "top.v", "bench.cpp", "-MAKEFLAGS"]
    run_tool(["verilator", *flags, "OPT_FAST=-O0 OPT_GLOBAL=-O0"], "verilator", folder)

    beats = []
    for frame in frames:
        beats += [0] * 3000 + [0x100 | byte for byte in frame]
        beats[-1] |= 0x200
    text = " ".join(map(str, beats + [0] * 3000))
    sent = subprocess.check_output([folder / "obj_dir" / "Vtop"], input=text, text=True)
    # As on RGMII, a pause ends a frame.
    runs = groupby(map(int, sent.split()), key=lambda beat: beat >> 8)
    return [bytes(beat & 0xFF for beat in run) for valid, run in runs if valid]


def test_sound_frames_are_answered_without_a_pause_and_a_corrupt_one_is_not(tmp_path):
    corrupt = bytearray(read_request([400]))
    corrupt[-1] ^= 1
    introduction = on_wire(0x806, arp(2, HOST_MAC + HOST_IP, BOARD_MAC + BOARD_IP))
    frames = [corrupt, read_request(range(0, 1020, 4)), introduction, ip_packet(1, echo(8))]

    question, answer, pong = exchange(frames, tmp_path)
    assert question[20:46] == b"\x08\x06" + arp(1, BOARD_MAC + BOARD_IP, question[40:46])
    assert question == on_wire(0x806, question[22:-4], b"\xff" * 6, BOARD_MAC)
    assert answer == on_wire(0x800, answer[22:-4], HOST_MAC, BOARD_MAC)
    assert struct.unpack(">255I", answer[66:-4]) == tuple(range(1000, 1255))
    assert pong == on_wire(0x800, pong[22:42] + echo(0), HOST_MAC, BOARD_MAC)
