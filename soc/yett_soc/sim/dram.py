"""The board's DDR3 and its PHY, for the simulator."""

from litedram.phy import ECP5DDRPHY
from litedram.phy.dfi import Interface
from litedram.phy.model import SDRAM_VERBOSE_STD, SDRAMPHYModel
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import Cat, If, Mux, Record, Replicate, Signal, bits_for

from yett_gateware.pipeline import Pipelined, Value
from yett_soc.dram import Dram, Ecpix5Chip

_PINS = dict.fromkeys(("clk_p", "ras_n", "cas_n", "we_n"), 1)
_PINS |= {"a": 15, "ba": 3, "dq": 16, "dm": 2, "dqs_p": 2}


class _SimulatedChip(Ecpix5Chip):
    """An eighth of the rows, 64 MiB, since the simulator clears them all at each start."""

    nrows = Ecpix5Chip.nrows // 8


class SimulatedPhy(Pipelined):
    """LiteDRAM's model of a chip and its timings checker, with the latencies and the levelling
    registers of its ECP5 PHY. `faults` has the pads that `config.DramFaults` describes.

    A byte lane reads zeros unless the chip has been initialised, and the lane is inside its window.
    """

    def __init__(self, chip: Ecpix5Chip, faults: Record) -> None:
        self.settings = settings = ECP5DDRPHY(Record(list(_PINS.items())), chip.clk_freq).settings
        # The checker counts whole picoseconds, and reports false violations if a clock has more.
        clock_ps = 10**12 // (settings.nphases * chip.clk_freq) + 1e-6
        self.model = model = SDRAMPHYModel(
            chip,
            settings,
            clk_freq=1e12 / clock_ps / settings.nphases,
            we_granularity=0,
            verbosity=SDRAM_VERBOSE_STD,
        )
        geometry = chip.geom_settings
        self.dfi = Interface(
            geometry.addressbits, geometry.bankbits, 1, settings.dfi_databits, settings.nphases
        )

        lanes = settings.strobes
        self.dly_sel = CSRStorage(lanes, name="dly_sel")
        self.rdly_dq_rst = CSR(name="rdly_dq_rst")
        self.rdly_dq_inc = CSR(name="rdly_dq_inc")
        self.rdly_dq_bitslip_rst = CSR(name="rdly_dq_bitslip_rst")
        self.rdly_dq_bitslip = CSR(name="rdly_dq_bitslip")
        self.burstdet_clr = CSR(name="burstdet_clr")
        self.burstdet_seen = CSRStatus(lanes, name="burstdet_seen")

        initialised = self._initialised()
        working = self.register(
            Cat(
                initialised & self._in_window(n, getattr(faults, f"window{n}"))
                for n in range(lanes)
            )
        )
        edge = Cat(Replicate(working[lane], 8) for lane in range(lanes))
        mask = self.wire(Replicate(edge, settings.dfi_databits // settings.databits))
        # The model raises `rddata_valid` on its first phase alone.
        valid, seen = model.dfi.p0.rddata_valid, self.burstdet_seen.status
        self.sync += If(self.burstdet_clr.re, seen.eq(0)).Elif(valid, seen.eq(seen | working))

        read = self.dfi.phases[settings.rdphase]
        weak = read.rddata_en & (read.address[: geometry.colbits] == faults.weak_column)
        flip = self.delay(weak, settings.read_latency)
        for near, far in zip(self.dfi.phases, model.dfi.phases, strict=True):
            self.comb += [
                near.connect(far, omit={"address", "rddata", "rddata_valid"}),
                far.address.eq(near.address & ~faults.stuck_address),
                near.rddata.eq(far.rddata & mask ^ flip),
                near.rddata_valid.eq(valid),
            ]

    def _initialised(self) -> Value:
        """All four mode registers have been written, and then the outputs calibrated."""
        phase, written, calibrated = self.dfi.p0, Signal(4), Signal()
        command = self.wire(Mux(phase.cke, Cat(phase.we_n, phase.cas_n, phase.ras_n), 0b111))
        register = Cat(phase.bank == n for n in range(len(written)))
        self.sync += [
            If(command == 0b000, written.eq(written | register)),
            If((command == 0b110) & phase.address[10] & (written == 0b1111), calibrated.eq(1)),
        ]
        return calibrated

    def _in_window(self, lane: int, window: Signal) -> Value:
        selected = self.dly_sel.storage[lane]
        delay = Signal(bits_for(self.settings.delays - 1))
        bitslip = Signal(bits_for(self.settings.bitslips - 1))
        self.sync += If(
            selected,
            If(self.rdly_dq_rst.re, delay.eq(0)),
            If(self.rdly_dq_inc.re, delay.eq(delay + 1)),
            If(self.rdly_dq_bitslip_rst.re, bitslip.eq(0)),
            If(self.rdly_dq_bitslip.re, bitslip.eq(bitslip + 1)),
        )
        # Selecting a lane pauses its strobe.
        return ~selected & self.wire(window >> Cat(delay, bitslip), 1)


def simulated_dram(faults: Record, clock_hz: int) -> Dram:
    chip = _SimulatedChip(clock_hz)
    return Dram(SimulatedPhy(chip, faults), chip, clock_hz)
