import csv
import random
import socket
import struct
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from litex.tools.remote.etherbone import EtherbonePacket

from tests.support import bus
from tests.support.random_models import random_lattice, random_records
from yett.device import connect
from yett.device.connection import open_link
from yett.simulator import Simulator
from yett_soc.protocol import MAGIC, PUBLIC_BANKS, Address

ROM, RAM = 0, 0x1000_0000
PRIVATE_CSRS = range(0xF000_2000, 0xF000_5000, 0x800)
MODEL, RECORDS = random_lattice(1), random_records(2, 50)


def listed(simulator, kind):
    with simulator.csr_csv.open() as file:
        return {row[1]: int(row[2], 0) for row in csv.reader(file) if row[0] == kind}


def test_the_bridges_reach_only_the_mailbox_and_the_public_registers(address):
    with connect(address) as device:
        device.load(MODEL)
    closed = [ROM, RAM, RAM + 0xF00, 0x9000_0000, Address.REPLIES + 0x1400, *PRIVATE_CSRS]
    with closing(open_link(address)) as link:
        for place in closed:
            link.write(place, b"\xff" * 32)
            assert bus.read(link, place, 8) == [0] * 8
        reply = bus.read(link, Address.REPLIES + 0x7F0, 4)
        for place in (Address.MAGIC, Address.REPLIES + 0x7F0):
            bus.write(link, place, 0x12345678)
        assert bus.read(link, Address.MAGIC) == [MAGIC]
        assert bus.read(link, Address.REPLIES + 0x7F0, 4) == reply
    with connect(address) as device:
        assert (device.detect(RECORDS).score == MODEL.judge(RECORDS).score).all()
        assert device.status().counters["accesses_denied"] == 16 * len(closed)
        assert not device.status().debug


def test_csr_csv_lists_what_is_reachable(board):
    assert tuple(listed(board, "csr_base")) == PUBLIC_BANKS
    assert set(listed(board, "memory_region")) == {"requests", "replies", "csr"}
    registers = listed(board, "csr_register")
    for name in ("MAGIC", "MAP_HASH", "SCRATCH", "STATUS_TOKEN"):
        assert registers[f"device_{name.lower()}"] == Address[name]


def test_a_debug_build_opens_the_whole_bus_and_says_so():
    with Simulator("small", debug=True) as board:
        with closing(open_link(board.udp)) as link:
            assert bus.read(link, ROM) != [0]
        with connect(board.udp) as device:
            assert device.status().debug
            device.load(MODEL)
            assert (device.detect(RECORDS).score == MODEL.judge(RECORDS).score).all()
        assert "engines" in listed(board, "csr_base")


def test_litex_server_and_litex_cli_work(board):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    serve = ["--uart", "--uart-port", urlsplit(board.serial).path]
    serve += ["--bind-ip", "127.0.0.1", "--bind-port", port]

    def litex_cli(*arguments):
        where = ["--csr-csv", board.csr_csv, "--host", "127.0.0.1", "--port", port]
        command = [sys.executable, "-m", "litex.tools.litex_client", *where, *arguments]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout

    with subprocess.Popen([sys.executable, "-m", "litex.tools.litex_server", *serve]) as server:
        try:
            bus.eventually(lambda: "Yett" in litex_cli("--ident"))
            litex_cli("--write", hex(Address.SCRATCH), "0xc0ffee")
            registers = litex_cli("--regs")
        finally:
            server.kill()
    assert "0x00c0ffee device_scratch" in registers
    assert "0x00000020 capability_lattice_lattices" in registers


@pytest.fixture
def udp(board):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.connect(("127.0.0.1", urlsplit(board.udp).port))
        udp.settimeout(20)
        yield udp


def test_a_probe_as_litex_sends_it_is_answered(udp):
    probe = EtherbonePacket()
    probe.pf = 1
    probe.encode()
    for _ in range(3):
        udp.send(probe.bytes + bytes(4))
    for _ in range(3):
        answer = EtherbonePacket(init=udp.recv(100))
        answer.decode()
        assert answer.pr == 1


def test_malformed_datagrams_are_counted_and_never_hang_etherbone(board, udp):
    rng = random.Random(1)
    header = bytes.fromhex("4e6f104400000000")
    malformed = [b"N", header, b"\x4e\x6f\x11\x44" + bytes(100), rng.randbytes(1400)]
    for writes, reads, words in [(5, 0, 2), (1, 0, 300), (0, 200, 3), (2, 2, 6), (0, 0, 1)]:
        malformed.append(
            header + struct.pack("4B", 0, 15, writes, reads) + rng.randbytes(4 * words)
        )
    for datagram in malformed:
        udp.send(datagram)
    with connect(board.udp) as device:
        device.load(MODEL)
        assert (device.detect(RECORDS).score == MODEL.judge(RECORDS).score).all()
        assert device.status().counters["datagrams_dropped"] == len(malformed)
