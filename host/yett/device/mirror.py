"""Mirroring on the wire: the rules that load with a model, and the queue that they fill."""

import numpy as np

from yett.device.messages import pack
from yett.device.session import Session
from yett_models.mirroring import Bucket, Mirrored, Mirroring, Rule, Trigger
from yett_models.verdicts import unpack_verdicts
from yett_soc import protocol
from yett_soc.protocol import Command

_OFF = Trigger(chance=0)
_WORD_NUMBERS = 1 << 32


def describe(mirroring: Mirroring | None, novelty_engine: int) -> tuple[object, ...]:
    """The fields of a `protocol.MIRRORING`."""
    rules = mirroring or Mirroring(0, 0, {})
    triggers = [tuple(rules.triggers.get(rule, _OFF)) for rule in Rule]
    numbers = rules.rate, rules.burst, rules.seed, rules.benign_chance
    return *numbers, mirroring is not None, novelty_engine, triggers


def take(session: Session, features: int) -> tuple[Mirrored, Bucket]:
    """The queue's entries, which the device forgets only once they are all here."""
    bucket, first, end, _ = session.report().status["mirror"].item()
    session.check()
    calls, at = [], first
    while words := min((end - at) % _WORD_NUMBERS, session.payload_words, protocol.MAX_REPLY_WORDS):
        request = pack(protocol.MIRROR_READ, first, at, words)
        calls.append(session.submit(Command.MIRRORED, request, words))
        at = (at + words) % _WORD_NUMBERS
    entries = _parse(b"".join(map(session.result, calls)))
    if entries:
        session.call(Command.MIRRORED, pack(protocol.MIRROR_READ, end, end, 0))
    return Mirrored.join(entries, features), Bucket(*bucket)


def _parse(data: bytes) -> list[Mirrored]:
    entries, at = [], 0
    while at < len(data):
        head = np.frombuffer(data, protocol.MIRRORED, 1, at)
        features = int(head["features"][0])
        record = np.frombuffer(data, "<u2", features, at + head.itemsize)[np.newaxis]
        verdict = unpack_verdicts(head["verdict"][:, np.newaxis], head["version"][0])
        position, reasons = head["position"].astype(np.int64), head["reasons"].astype(np.uint8)
        entries.append(Mirrored(position, reasons, verdict, record))
        at += 4 * protocol.mirrored_words(features)
    return entries
