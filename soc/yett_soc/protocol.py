"""The wire protocol, declared once. The gateware, the C header and the driver derive from it."""

import zlib
from dataclasses import fields
from enum import IntEnum

import numpy as np

from yett_gateware.engines import CAPACITIES
from yett_models.mirroring import Rule
from yett_models.verdicts import ATTACK_BIT, SCORE_BITS, Fault

MAGIC = int.from_bytes(b"YETT")
ETHERBONE_PORT = 1234
BAUD = 1_000_000
ALERT_CAPACITY = 128
MAX_PASSES = 1_000_000

# An engine takes a beat in a cycle, which is what the DRAM's pins carry. In DRAM each record
# starts on a beat, and is read and written in bursts.
BEAT_BYTES = 8
BURST_BYTES = 16

# Raise this when a meaning changes and no layout does. `MAP_HASH` follows layouts by itself.
REVISION = 1


class Address(IntEnum):
    """What the bridges reach, in bytes."""

    REQUESTS = 0x8000_0000
    REPLIES = 0x8010_0000
    MAGIC = 0xF000_0000
    MAP_HASH = 0xF000_0004
    SCRATCH = 0xF000_0008
    STATUS_TOKEN = 0xF000_000C


# The CSR banks that the bridges reach, in address order. All but two words are read-only.
PUBLIC_BANKS = ("device", "capability", "counter", "identifier_mem")

# A page of `REPLIES` ends with a message and then a `SlotState`. Page 0 holds the status, and
# page `n + 1` the reply for request slot `n`.
PAGE_WORDS = 256
STATUS_WORDS = 128


class SlotState(IntEnum):
    """Far apart in bits, so that a noisy link cannot turn one into the other."""

    IDLE = 0x1D1E_1D1E
    BUSY = 0xB5B5_E2E1


class Command(IntEnum):
    OPEN = 1
    CLOSE = 2
    BEGIN = 3
    LOAD = 4
    COMMIT = 5
    DETECT = 6
    ALERTS = 7
    STORE = 8
    UPLOAD = 9
    REPLAY = 10
    POLL = 11
    FETCH = 12
    MIRROR = 13
    MIRRORED = 14


class Result(IntEnum):
    OK = 0
    UNKNOWN_COMMAND = 1
    BAD_LENGTH = 2
    NO_SUCH_ENGINE = 3
    TOO_LARGE = 4
    NO_LOAD_BEGUN = 5
    DAMAGED_IMAGE = 6
    NO_MODEL = 7
    WRONG_SCHEMA = 8
    NO_DRAM = 9
    SET_TOO_LARGE = 10
    NO_UPLOAD_BEGUN = 11
    NO_SET = 12
    NO_REPLAY = 13
    DAMAGED_SET = 14
    NO_SUCH_FOREST = 15
    NO_MIRROR = 16
    PROGRAM_FAULT = 32  # plus the `Fault`


class DramState(IntEnum):
    ABSENT = 0
    READY = 1
    CALIBRATION_FAILED = 2
    TEST_FAILED = 3


U32, U64 = "<u4", "<u8"

TRAILER = np.dtype(
    [
        ("nonce", U64),
        ("tag", U32, 4),
        ("session", U32),
        ("sequence", U32),
        ("code", "<u2"),
        ("length", "<u2"),
        ("checksum", U32),
    ]
)
TRAILER_WORDS = TRAILER.itemsize // 4

# Unless `front_words` is 0, verdicts of that length from `front_engine` are `engine`'s records.
# If they are `joined`, each also leads the model's verdict, and counts in its `verdict_words`.
MODEL = np.dtype(
    [
        ("fingerprint", U64),
        ("engine", U32),
        ("features", U32),
        ("schema", U32),
        ("verdict_words", U32),
        ("forests", U32),
        ("front_engine", U32),
        ("front_words", U32),
        ("joined", U32),
    ]
)
# A rule that is off has no chance.
TRIGGER = np.dtype([("threshold", "<i4"), ("chance", U32), ("reserve", U32)])
# `novelty_engine` is the model's own, unless a second image loads with it.
MIRRORING = np.dtype(
    [
        ("rate", U64),
        ("burst", U32),
        ("seed", U32),
        ("benign_chance", U32),
        ("active", U32),
        ("novelty_engine", U32),
        ("triggers", TRIGGER, len(Rule)),
    ]
)
IMAGE = np.dtype([("words", U32), ("checksum", U32)])
OPEN = np.dtype([("previous_session", U32)])
BEGIN = np.dtype([("model", MODEL), ("mirroring", MIRRORING), ("image", IMAGE)])
LOAD = np.dtype([("engine", U32)])
COMMIT = np.dtype([("keep", U32)])
DETECT = np.dtype([("schema", U32), ("records", U32), ("forest", U32)])
ALERTS = np.dtype([("first", U32), ("limit", U32)])
ALERT = np.dtype([("record", U64), ("version", U32), ("verdict", U32)])
# The mirror queue is a run of words. Each entry is this, and then its record.
MIRRORED = np.dtype(
    [("position", U64), ("version", U32), ("verdict", U32), ("reasons", "<u2"), ("features", "<u2")]
)
BUCKET = np.dtype([("position", U64), ("level", "<i8")])
# `queued` entries lie in the words from `first` up to `end`.
MIRROR = np.dtype([("bucket", BUCKET), ("first", U32), ("end", U32), ("queued", U32)])
MIRROR_READ = np.dtype([("taken", U32), ("first", U32), ("words", U32)])
# The checksum is the CRC-32 of each beat's two words, added.
SET = np.dtype([("fingerprint", U64), ("schema", U32), ("records", U32), ("checksum", U32)])
FETCH = np.dtype([("first_burst", U32), ("bursts", U32)])

# One pass of a replay. `record_cycles` sums the time that each record spent in the engine.
REPLAY_COUNTERS = np.dtype(
    [
        ("cycles", U64),
        ("record_cycles", U64),
        ("first_verdict_cycles", U32),
        ("records", U32),
        ("attacks", U32),
        ("bursts_read", U32),
        ("bursts_written", U32),
    ]
)
POLL = np.dtype(
    [("counters", REPLAY_COUNTERS), ("running", U32), ("version", U32), ("checksum", U32)]
)
# For each byte lane: the setting that reads use, and how many delays in a row work there.
LANES = 2
LANE = np.dtype([("bitslip", "u1"), ("delay", "u1"), ("window", "<u2")])
DRAM = np.dtype([("state", U32), ("bursts", U32), ("lanes", LANE, LANES), ("set", SET)])

HARDWARE_COUNTERS = np.dtype(
    [
        ("cycles", U64),
        ("records_in", U64),
        ("verdicts_out", U64),
        ("datagrams_dropped", U64),
        ("accesses_denied", U64),
    ]
)
FIRMWARE_COUNTERS = np.dtype(
    [
        ("records", U64),
        ("attacks", U64),
        ("alerts_dropped", U64),
        ("records_replayed", U64),
        ("records_compared", U64),
        ("mirrored", U64),
        ("mirror_over_budget", U64),
        ("mirror_dropped", U64),
        ("batches", U32),
        ("commands", U32),
        ("commands_refused", U32),
        ("messages_damaged", U32),
        ("messages_repeated", U32),
    ]
)
STATUS = np.dtype(
    [
        ("hardware", HARDWARE_COUNTERS),
        ("firmware", FIRMWARE_COUNTERS),
        ("session", U32),
        ("session_open", U32),
        ("first_alert", U32),
        ("alerts_queued", U32),
        ("live_version", U32),
        ("kept_version", U32),
        ("kept", MODEL),
        ("mirror", MIRROR),
        ("dram", DRAM),
    ]
)
# The status goes on with the capability registers: these, then for each engine its number and
# the fields of its capacity.
CAPABILITIES = np.dtype(
    [("slots", U32), ("slot_words", U32), ("mirror_words", U32), ("debug", U32), ("clock_hz", U32)]
)

STRUCTS = {
    "trailer": TRAILER,
    "model": MODEL,
    "open": OPEN,
    "trigger": TRIGGER,
    "mirroring": MIRRORING,
    "image": IMAGE,
    "begin": BEGIN,
    "load": LOAD,
    "commit": COMMIT,
    "detect": DETECT,
    "alerts": ALERTS,
    "alert": ALERT,
    "mirrored": MIRRORED,
    "bucket": BUCKET,
    "mirror": MIRROR,
    "mirror_read": MIRROR_READ,
    "set": SET,
    "fetch": FETCH,
    "replay_counters": REPLAY_COUNTERS,
    "poll": POLL,
    "lane": LANE,
    "dram": DRAM,
    "hardware_counters": HARDWARE_COUNTERS,
    "firmware_counters": FIRMWARE_COUNTERS,
    "status": STATUS,
}

# One Etherbone record reads 255 words, which must hold a reply and its slot's state.
MAX_REPLY_WORDS = 255 - TRAILER_WORDS - 1


def mirrored_words(features: int) -> int:
    return MIRRORED.itemsize // 4 + -(-features // 2)


MAP_HASH = zlib.crc32(
    repr(
        [
            (REVISION, PAGE_WORDS, STATUS_WORDS, ATTACK_BIT, SCORE_BITS, MAX_REPLY_WORDS),
            (BEAT_BYTES, BURST_BYTES),
            [
                [(member.name, member.value) for member in kind]
                for kind in (Address, SlotState, Command, Result, DramState, Rule, Fault)
            ],
            [layout.descr for layout in (*STRUCTS.values(), CAPABILITIES)],
            [[field.name for field in fields(capacity)] for capacity in CAPACITIES],
        ]
    ).encode()
)
