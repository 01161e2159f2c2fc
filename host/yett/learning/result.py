"""What a run of the learning loop gives."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from yett.learning.analyst import Analyst
from yett.learning.history import History
from yett.learning.places import Places
from yett.learning.state import State
from yett.learning.totals import Totals
from yett_models.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(kw_only=True)
class Learning(Totals):
    """Counts are those of the whole run, of which `resumed_at` records were judged before this
    call. `queries` names the analyst's file, if there is one, and `problems` are its faults."""

    model: Model
    history: History
    budget: float
    resumed_at: int
    output: str
    state: str
    plot: str | None
    queries: str | None
    pending_queries: int
    unasked: int
    problems: list[str]

    @classmethod
    def of(cls, state: State, places: Places, analyst: Analyst | None, resumed_at: int) -> Self:
        course = state.course
        return cls(
            **asdict(course.totals),
            model=course.model,
            history=course.history,
            budget=course.learner.options.budget,
            resumed_at=resumed_at,
            output=str(places.output),
            state=str(places.state.path),
            plot=str(places.plot) if places.plot else None,
            queries=str(places.queries) if analyst else None,
            pending_queries=len(state.queries.pending),
            unasked=state.queries.unasked,
            problems=analyst.problems if analyst else [],
        )

    def to_json(self) -> dict[str, Any]:
        """`accuracy` and `classes` judge each row by the model that was live when it came."""
        result = {key: each for key, each in vars(self).items() if key not in ("model", "history")}
        rows, right = (
            part.sum(axis=0).tolist() for part in (self.history.rows, self.history.right)
        )
        classes = {
            name: {"rows": total, "right": hits, "recall": hits / total}
            for name, total, hits in sorted(zip(self.history.classes, rows, right, strict=True))
        }
        accuracy = sum(right) / sum(rows) if classes else None
        del result["counters"]
        return result | self.counters | {"accuracy": accuracy, "classes": classes}

    def chart(self) -> "Figure":
        from yett.learning.chart import draw

        scored_on = "the answered rows" if self.queries else "all labelled rows"
        return draw(self.history, self.records, self.budget, scored_on)
