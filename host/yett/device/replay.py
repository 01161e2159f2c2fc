"""The driver's side of DRAM: a set's layout, its upload, and the passes of a replay."""

import hashlib
import time
import zlib
from collections import deque

import numpy as np
from numpy.typing import NDArray

from yett.device.base import Progress
from yett.device.messages import pack
from yett.device.session import Call, Session
from yett.status import Dram, Lane, LoadedModel, StoredSet
from yett.timing import Replay, Timing
from yett_models.codes import Codes
from yett_models.errors import DeviceError
from yett_models.verdicts import unpack_verdicts
from yett_soc import protocol
from yett_soc.protocol import BEAT_BYTES, BURST_BYTES, Command, DramState

_BURST_WORDS = BURST_BYTES // 4
_POLL_SECONDS = 0.01
_STALL_SECONDS = 30.0


def describe_dram(dram: np.void) -> Dram | None:
    """From a `protocol.DRAM`."""
    state = DramState(dram["state"])
    if state == DramState.ABSENT:
        return None
    fingerprint, schema, records, _ = dram["set"].item()
    return Dram(
        state=state.name.lower().replace("_", " "),
        bytes=int(dram["bursts"]) * BURST_BYTES,
        lanes={f"lane_{n}": Lane(*lane) for n, lane in enumerate(dram["lanes"].tolist())},
        set=StoredSet(records, f"{schema:08x}", f"{fingerprint:016x}") if records else None,
    )


def most_records(dram_bytes: int, model: LoadedModel) -> int:
    """How many fit with their verdicts, each of the two parts in whole bursts."""
    sizes = _whole(2 * model.features, BEAT_BYTES), 4 * model.verdict_words
    count = dram_bytes // sum(sizes)
    while sum(_whole(count * size, BURST_BYTES) for size in sizes) > dram_bytes:
        count -= 1
    return count


def upload(
    session: Session, records: Codes, schema: str, held: StoredSet | None, progress: Progress | None
) -> bool:
    """Send the records, unless they are the set that is `held`."""
    digest = hashlib.sha256(schema.encode())
    digest.update(np.ascontiguousarray(records).data)
    fingerprint = digest.hexdigest()[:16]
    if held and held.fingerprint == fingerprint:
        return False

    padded = np.zeros((len(records), _whole(records.shape[1], BEAT_BYTES // 2)), "<u2")
    padded[:, : records.shape[1]] = records
    words = padded.view("<u4").ravel()
    checksum = zlib.crc32((words[0::2] + words[1::2]).data)
    promise = pack(protocol.SET, int(fingerprint, 16), int(schema, 16), len(records), checksum)
    session.call(Command.STORE, promise)
    record_words, sent = len(words) // len(records), 0
    while sent < len(words):
        part = words[sent : sent + session.payload_words // _BURST_WORDS * _BURST_WORDS]
        payload = part.tobytes().ljust(_whole(part.nbytes, BURST_BYTES), b"\0")
        call = session.submit(Command.UPLOAD, payload)
        if progress:
            progress((sent + len(part)) // record_words - sent // record_words)
        sent += len(part)
    session.result(call)
    return True


def replay(
    session: Session,
    passes: int,
    live: LoadedModel,
    clock_hz: int,
    progress: Progress | None,
    record_seconds: float,
) -> Replay:
    polls = [_run_pass(session, progress, record_seconds) for _ in range(passes)]
    if len({int(poll["version"]) for poll in polls}) > 1:
        raise DeviceError("the model was swapped between two passes; replay again")
    words = _fetch(session, int(polls[0]["counters"]["records"]) * live.verdict_words)
    if {int(poll["checksum"]) for poll in polls} != {zlib.crc32(words.data)}:
        raise DeviceError(
            f"the verdicts in the DRAM of {session.name} are not those that its engine gave, so "
            "the DRAM is faulty; `yett detect` does not need it"
        )
    timing = Timing.of([poll["counters"] for poll in polls], live, clock_hz)
    return Replay(
        unpack_verdicts(words.reshape(-1, live.verdict_words), polls[0]["version"]), timing
    )


def _run_pass(session: Session, progress: Progress | None, record_seconds: float) -> np.void:
    """The last `protocol.POLL` of one pass. It may take any time, as long as it advances."""
    session.call(Command.REPLAY)
    judged, advanced = 0, time.monotonic()
    while True:
        reply = session.call(Command.POLL, reply_words=protocol.POLL.itemsize // 4)
        poll = np.frombuffer(reply, protocol.POLL)[0]
        if step := int(poll["counters"]["records"]) - judged:
            judged, advanced = judged + step, time.monotonic()
            if progress:
                progress(step)
        if not poll["running"]:
            return poll
        if time.monotonic() > advanced + _STALL_SECONDS + record_seconds:
            raise DeviceError(f"the replay on {session.name} has stalled; reset the device")
        time.sleep(_POLL_SECONDS)


def _fetch(session: Session, words: int) -> NDArray[np.uint32]:
    calls: deque[Call] = deque()
    data, asked, bursts = bytearray(), 0, _whole(words, _BURST_WORDS) // _BURST_WORDS
    while asked < bursts:
        room = min(session.payload_words, protocol.MAX_REPLY_WORDS) // _BURST_WORDS
        count = min(room, bursts - asked)
        request = pack(protocol.FETCH, asked, count)
        calls.append(session.submit(Command.FETCH, request, count * _BURST_WORDS))
        asked += count
        while calls and (calls[0].reply or asked == bursts):
            data += session.result(calls.popleft())
    return np.frombuffer(data, "<u4", words)


def _whole(amount: int, unit: int) -> int:
    return amount + -amount % unit
