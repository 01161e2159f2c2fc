"""Runs a core's generated Verilog under Verilator, and streams arrays through it."""

import ctypes
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tests.support.netlist import synthesised
from yett_gateware.export.verilog import AxiCore
from yett_gateware.image import pack_pairs
from yett_models.verdicts import Verdicts, unpack_verdicts
from yett_soc.cache import cached, run_tool

DRIVER = Path(__file__).with_suffix(".cpp")


class Load(NamedTuple):
    """Write an image to a bank, once every earlier record for that bank has gone in."""

    bank: int
    image: np.ndarray


class Judge(NamedTuple):
    """Stream records, each to its bank, once every earlier image for those banks has gone in.

    On a core with lanes, `bank` has one entry per beat.
    """

    bank: int | np.ndarray
    records: np.ndarray
    forest: int | np.ndarray = 0


def in_turn(capacity, turns):
    """Steps that load each model into the other bank, and judge its records there."""
    steps = []
    for turn, (model, records) in enumerate(turns):
        steps += [Load(turn % 2, capacity.image(model)), Judge(turn % 2, records)]
    return steps


class Outcome(NamedTuple):
    verdicts: Verdicts
    bank: np.ndarray
    entered: np.ndarray
    left: np.ndarray
    refused: int


class CoreBench:
    def __init__(self, core, synthesise=False, block_registers=False, quick=False):
        """A `quick` one takes longer to compile, and runs several times as fast."""
        self.latency = core.latency
        self._lanes, self._words = core.lanes, core.words
        self._beat_codes = len(core.sink.data) // 16
        module = AxiCore(core)
        self.ports = module.ports
        self.verilog = source = module.verilog("core")
        flags = "--cc --exe --build -j 2 --top-module core -CFLAGS -fPIC -LDFLAGS -shared"
        if synthesise:
            source, self.cells = synthesised(source, block_registers)
            flags += " -Wno-fatal --no-timing"

        def build(folder):
            with tempfile.TemporaryDirectory() as name:
                work = Path(name)
                (work / "core.v").write_text(source)
                shutil.copy(DRIVER, work)
                tuning = ["-MAKEFLAGS", f"OPT_FAST=-O{int(quick)} OPT_GLOBAL=-O0"]
                run_tool(
                    ["verilator", *flags.split(), *tuning, "core.v", DRIVER.name], "verilator", work
                )
                shutil.copy(work / "obj_dir" / "Vcore", folder / "core.so")

        folder = cached("cores", [source, DRIVER.read_bytes(), str(quick)], build)
        self._run = ctypes.CDLL(str(folder / "core.so")).run

    def run(
        self, *steps, sink_stall=0.0, source_stall=0.0, seed=0, false_start=0, patience=400_000
    ):
        beats, data, words = [np.empty((0, 3))], [np.empty(0)], [np.empty((0, 3))]
        beats_in, words_in = np.zeros(2, int), np.zeros(2, int)
        for step in steps:
            if isinstance(step, Load):
                fields = np.broadcast_arrays(step.image, step.bank, beats_in[step.bank])
                words.append(np.column_stack(fields))
                words_in[step.bank] = sum(map(len, words))
                continue
            abreast = step.records.reshape(-1, self._lanes * step.records.shape[1])
            per_record = -(-abreast.shape[1] // self._beat_codes)
            padded = np.pad(abreast, [(0, 0), (0, -abreast.shape[1] % self._beat_codes)])
            packed = pack_pairs(padded.reshape(len(padded), per_record, -1))
            bank = np.broadcast_to(step.bank, len(packed)).repeat(per_record)
            last = np.arange(len(bank)) % per_record == per_record - 1
            forest = np.broadcast_to(step.forest, len(packed)).repeat(per_record)
            beats.append(np.column_stack([bank | forest << 1, last, words_in[bank]]))
            data.append(packed.ravel())
            beats_in[np.unique(bank)] = sum(map(len, beats))
        beats, data, words = (np.concatenate(p).astype(np.uint32) for p in (beats, data, words))
        beat_words = -(-self._beat_codes // 2)
        ends = beats[:, 1] == 1
        beat_cycles = np.zeros(len(beats), np.uint32)
        verdicts = np.zeros((ends.sum(), 2 + self._lanes * self._words), np.uint32)
        refused = self._run(
            *(beats.ctypes, data.ctypes, len(beats), beat_words, beat_cycles.ctypes),
            *(words.ctypes, len(words), verdicts.ctypes, len(verdicts)),
            *(ctypes.c_double(sink_stall), ctypes.c_double(source_stall), seed, false_start),
            patience,
        )
        assert refused >= 0, "the core hung, or gave more verdicts than it got records"
        given = unpack_verdicts(verdicts[:, 2:].reshape(-1, self._words))
        bank, left = verdicts[:, :2].astype(np.int64).repeat(self._lanes, axis=0).T
        entered = beat_cycles[ends].astype(np.int64).repeat(self._lanes)
        return Outcome(given, bank, entered, left, refused)
