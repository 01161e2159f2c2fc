"""The wire protocol, declared once. The gateware, the C header and the driver derive from it."""

import zlib
from dataclasses import fields
from enum import IntEnum

import numpy as np

from yett_gateware.engines import CAPACITIES
from yett_models.verdicts import ATTACK_BIT, SCORE_BITS

MAGIC = int.from_bytes(b"YETT")
ETHERBONE_PORT = 1234
ALERT_CAPACITY = 128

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
STATUS_WORDS = 64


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

MODEL = np.dtype([("fingerprint", U64), ("engine", U32), ("features", U32), ("schema", U32)])
OPEN = np.dtype([("previous_session", U32)])
BEGIN = np.dtype([("model", MODEL), ("image_words", U32), ("image_checksum", U32)])
COMMIT = np.dtype([("keep", U32)])
DETECT = np.dtype([("schema", U32), ("records", U32)])
ALERTS = np.dtype([("first", U32), ("limit", U32)])
ALERT = np.dtype([("record", U64), ("version", U32), ("verdict", U32)])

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
    ]
)
# The status goes on with the capability registers: these, then for each engine its number and
# the fields of its capacity.
CAPABILITIES = np.dtype([("slots", U32), ("slot_words", U32), ("debug", U32)])

STRUCTS = {
    "trailer": TRAILER,
    "model": MODEL,
    "open": OPEN,
    "begin": BEGIN,
    "commit": COMMIT,
    "detect": DETECT,
    "alerts": ALERTS,
    "alert": ALERT,
    "hardware_counters": HARDWARE_COUNTERS,
    "firmware_counters": FIRMWARE_COUNTERS,
    "status": STATUS,
}

# One Etherbone record reads 255 words, which must hold a reply and its slot's state.
MAX_REPLY_WORDS = 255 - TRAILER_WORDS - 1

MAP_HASH = zlib.crc32(
    repr(
        [
            (REVISION, PAGE_WORDS, STATUS_WORDS, ATTACK_BIT, SCORE_BITS, MAX_REPLY_WORDS),
            [[(m.name, m.value) for m in kind] for kind in (Address, SlotState, Command, Result)],
            [layout.descr for layout in (*STRUCTS.values(), CAPABILITIES)],
            [[field.name for field in fields(capacity)] for capacity in CAPACITIES],
        ]
    ).encode()
)
