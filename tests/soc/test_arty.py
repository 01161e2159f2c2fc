"""The Arty's 100 Mbit PHY."""

from itertools import groupby

from migen import Record, run_simulation

from yett_soc.boards.arty import MiiPhy


def test_frames_leave_whole_and_96_bit_times_apart():
    pads = Record([("tx_en", 1), ("tx_data", 4), ("rx_dv", 1), ("rx_data", 4)])
    phy = MiiPhy(Record([("rx", 1), ("tx", 1)]), pads)
    # The simulator drives the clocks, and has no reset synchroniser.
    phy.crg._fragment.specials.clear()
    phy.crg._fragment.comb.clear()
    wire = []

    def send():
        yield phy.sink.valid.eq(1)
        for byte, last in [(0x21, 0), (0x43, 1), (0x65, 0), (0x87, 1)]:
            yield [phy.sink.data.eq(byte), phy.sink.last.eq(last)]
            yield
            while not (yield phy.sink.ready):
                yield
        yield phy.sink.valid.eq(0)

    def listen():
        for _ in range(60):
            wire.append(((yield pads.tx_en), (yield pads.tx_data)))
            yield

    run_simulation(phy, {"eth_tx": [send(), listen()]}, {"sys": 10, "eth_rx": 40, "eth_tx": 40})
    runs = [[nibble for _, nibble in run] for _, run in groupby(wire, key=lambda pins: pins[0])]
    _, first, gap, second, _ = runs
    assert (first, second, 4 * len(gap)) == ([1, 2, 3, 4], [5, 6, 7, 8], 96)
