"""Choosing the score from which a record counts as an attack, for any engine."""

from numbers import Real

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import DataError, ModelError

Scores = NDArray[np.integer]
Flags = NDArray[np.bool_]


def check_goal(recall: float | None, false_positive_rate: float | None) -> None:
    """Raise `ModelError` unless a threshold can be chosen for this goal."""
    if recall is not None and false_positive_rate is not None:
        raise ModelError("one threshold serves a recall or a false-positive rate, not both")
    if recall is not None and not (isinstance(recall, Real) and 0 < recall <= 1):
        raise ModelError(f"recall must be above 0 and at most 1, such as 0.999, not {recall!r}")
    rate = false_positive_rate
    if rate is not None and not (isinstance(rate, Real) and 0 <= rate < 1):
        raise ModelError(
            f"the false-positive rate must be at least 0 and below 1, such as 0.001, not {rate!r}"
        )


def choose_threshold(
    scores: Scores,
    attack: Flags,
    *,
    recall: float | None = None,
    false_positive_rate: float | None = None,
    natural: int = 0,
) -> int:
    """The threshold for these validation rows; a score at or above it is an attack.

    With `recall`, it raises the fewest false alarms that reach that recall. With
    `false_positive_rate`, it catches the most attacks within that rate. Either way it lies midway
    between two scores. With neither, it is the threshold nearest to `natural`, the engine's own
    boundary, among those that these rows cannot tell from the most accurate one.
    """
    check_goal(recall, false_positive_rate)
    if attack.all() or not attack.any():
        raise DataError("choosing a threshold needs both benign and attack rows")
    levels, level = np.unique(scores.astype(np.int64), return_inverse=True)
    # Cut i calls the levels from i up attacks, as does any threshold from low[i] to high[i].
    low = np.concatenate([levels[:1], levels + 1])
    high = np.concatenate([levels, levels[-1:] + 1])
    caught, alarms = (_at_or_above(level[rows], len(levels)) for rows in (attack, ~attack))
    if recall is not None:
        allowed = caught / caught[0] >= recall
        best = np.flatnonzero(allowed & (alarms == alarms[allowed].min()))[0]
    elif false_positive_rate is not None:
        allowed = alarms / alarms[0] <= false_positive_rate
        best = np.flatnonzero(allowed & (caught == caught[allowed].max()))[-1]
    else:
        low[0], high[-1] = min(low[0], natural), max(high[-1], natural)
        errors = caught[0] - caught + alarms
        rows_between = np.abs((caught + alarms) - (caught + alarms)[errors.argmin()])
        # McNemar's test: the rows between two cuts differ by chance, give or take their root.
        as_good = errors - errors.min() <= 2 * np.sqrt(rows_between)
        nearest = np.clip(natural, low[as_good], high[as_good])
        return int(nearest[np.abs(nearest - natural).argmin()])
    return int((low[best] + high[best] + 1) // 2)


def detection_figures(called: Flags, attack: Flags) -> dict[str, float]:
    """Accuracy, recall and false-positive rate of verdicts on rows of both kinds."""
    return {
        "accuracy": float(np.mean(called == attack)),
        "recall": float(np.mean(called[attack])),
        "false_positive_rate": float(np.mean(called[~attack])),
    }


def _at_or_above(level: NDArray[np.intp], levels: int) -> NDArray[np.intp]:
    return np.bincount(level, minlength=levels + 1)[::-1].cumsum()[::-1]
