"""Generated connection records, for the demo and for tests. They describe no real network."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from yett_models.codes import Floats

BENIGN = "benign"

_PROTOCOLS = {
    "http": "tcp",
    "https": "tcp",
    "ssh": "tcp",
    "smtp": "tcp",
    "ftp": "tcp",
    "other": "tcp",
    "dns": "udp",
    "ntp": "udp",
    "echo": "icmp",
}
_STATES = ("closed", "reset", "rejected", "unanswered")


class _Kind(NamedTuple):
    """One kind of traffic. Its sizes are medians; `states` gives the odds of each of `_STATES`."""

    label: str
    share: float
    services: str
    states: tuple[int, int, int, int]
    seconds: float
    sent: float
    received: float
    connections: float
    ports: float
    failed_logins: float


# Each attack has a benign neighbour that it is sometimes mistaken for.
_KINDS = (
    _Kind(BENIGN, 38, "https https https http", (92, 6, 1, 1), 1.5, 900, 14_000, 6, 1.2, 0),
    _Kind(BENIGN, 13, "dns dns dns dns ntp echo", (97, 0, 0, 3), 0.03, 60, 140, 8, 1, 0),
    _Kind(BENIGN, 6, "ssh smtp smtp ftp", (93, 5, 1, 1), 25, 5_000, 6_000, 2, 1, 0.35),
    _Kind(BENIGN, 2, "https ssh ftp", (95, 5, 0, 0), 60, 150_000, 9_000, 3, 1, 0),
    _Kind(BENIGN, 2, "http https other", (0, 10, 45, 45), 0.5, 120, 40, 7, 1.5, 0),
    _Kind("syn_flood", 14, "http http https", (0, 4, 10, 86), 0.01, 60, 40, 220, 1, 0),
    _Kind(
        "port_scan", 10, "other other other ssh http ftp", (4, 10, 60, 26), 0.01, 50, 40, 45, 35, 0
    ),
    _Kind("amplification", 7, "dns dns ntp", (100, 0, 0, 0), 0.03, 60, 2_400, 70, 1, 0),
    _Kind("brute_force", 5, "ssh ssh ssh ftp", (70, 30, 0, 0), 4, 1_500, 2_200, 22, 1, 3),
    _Kind(
        "exfiltration", 3, "https https ftp other", (95, 5, 0, 0), 200, 2_500_000, 4_000, 1.5, 1, 0
    ),
)
_DRAWS_PER_ROW = 16


def traffic(rows: int, seed: int) -> pa.Table:
    """Labelled connection records. More rows of one seed continue the same table."""
    # NumPy promises a stable stream for its bit generators, but not for its distributions.
    bits = np.random.PCG64(seed).random_raw((rows, _DRAWS_PER_ROW))
    draws = iter(np.ascontiguousarray(((bits >> 12) + 0.5).T) / 2**52)

    kind = _choose(np.array([[kind.share for kind in _KINDS]]), next(draws))

    def typical(field: str) -> Floats:
        return np.array([getattr(each, field) for each in _KINDS], np.float64)[kind]

    def around(median: Floats | float, spread: int) -> Floats:
        """A log-logistic draw, in square roots alone so that every machine rounds it alike."""
        uniform = next(draws)
        odds = uniform / (1 - uniform)
        for _ in range(3):
            odds = np.sqrt(odds)
        return median * np.prod([odds] * spread, axis=0)

    offered = np.array([[each.services.split().count(s) for s in _PROTOCOLS] for each in _KINDS])
    service = _choose(offered[kind], next(draws))
    state = _choose(typical("states"), next(draws))
    answered = state < _STATES.index("rejected")
    sent = np.ceil(28 + around(typical("sent"), 3))
    received = np.ceil(28 + around(typical("received"), 3)) * (state != _STATES.index("unanswered"))
    packets_sent = np.ceil(sent / np.minimum(around(700, 2), 1460))
    packets_received = np.ceil(received / np.minimum(around(1000, 2), 1460))
    seconds = np.round(around(typical("seconds"), 4), 3)
    connections = np.ceil(around(typical("connections"), 3))
    ports = np.clip(np.rint(around(typical("ports"), 2)), 1, connections)
    usual_failures = typical("states")[:, 2:].sum(axis=1) / 100
    failure_odds = around((usual_failures + 0.03) / (1.03 - usual_failures), 7)

    return pa.table(
        {
            "duration": seconds,
            "protocol": pa.array(list(_PROTOCOLS.values())).take(service),
            "service": pa.array(list(_PROTOCOLS)).take(service),
            "state": pa.array(_STATES).take(state),
            "src_bytes": sent.astype(np.int64),
            "dst_bytes": received.astype(np.int64),
            "src_packets": packets_sent.astype(np.int64),
            "dst_packets": packets_received.astype(np.int64),
            "bytes_per_second": np.round((sent + received) / np.maximum(seconds, 0.001), 1),
            "ttl": (np.where(next(draws) < 0.6, 64, 128) - 20 * next(draws)).astype(np.int64),
            "failed_logins": (around(typical("failed_logins"), 3) * answered).astype(np.int64),
            "host_connections": connections.astype(np.int64),
            "host_ports": ports.astype(np.int64),
            "host_error_rate": np.round(failure_odds / (1 + failure_odds), 2),
            "label": pa.array([each.label for each in _KINDS]).take(kind),
        }
    )


def _choose(odds: NDArray[np.number], uniform: Floats) -> NDArray[np.intp]:
    bounds = np.cumsum(odds, axis=1)
    return (uniform[:, None] * bounds[:, -1:] >= bounds[:, :-1]).sum(axis=1)
