"""What makes a move between segments a rise or a fall: the customer's own standing."""

from collections.abc import Mapping

from segmentry.model import Model
from segmentry.preprocessing.scaling import UNIT_SCALES
from segmentry.sql.dialect import Dialect, Kind, Typed, case, double, real
from segmentry.sql.expressions import Scope
from segmentry.sql.functions import as_number
from segmentry.study import Study


def recency_feature(study: Study) -> str | None:
    """The clustered feature that counts the days of silence, if there is one."""
    silent = (n for n in study.clustered if study.features[n].measure == "days_since_last")
    return next(silent, None)


def place_sql(model: Model, segment: str) -> str:
    """Higher for a segment that comes earlier in the model's order."""
    return case(((f"{segment} = {i}", str(-n)) for n, i in enumerate(model.names)), "NULL")


def standing_sql(dialect: Dialect, model: Model, kinds: Mapping[str, Kind]) -> str:
    """Over the rows of `frozen_sql`, higher for a customer who is doing better.

    Where recency is clustered on, it is the sum of the scaled features, each turned so that more
    is better. Otherwise it is the customer's own value of what orders the segments. A grade is
    itself the standing.
    """
    study = model.study
    if any(segment.grade for segment in model.segments):
        return double(place_sql(model, "__segment"))
    scaled = {a.feature: (f"__a{i}", a) for i, a in enumerate(model.space.axes) if a.level is None}
    if recency_feature(study):
        terms = []
        for name, (column, axis) in scaled.items():
            is_reversed = study.features[name].better == "low" and axis.method not in UNIT_SCALES
            weight = model.space.weights.get(name, 0) ** 0.5
            terms.append(f"{column} * {real(-weight if is_reversed else weight)}")
        return f"({' + '.join(terms)})"
    scores: dict[str, Kind] = {score.name: "real" for score in model.space.scores}
    scope = Scope.of(dialect, {**kinds, **scores}, study.lists)
    own = {f"{name}.mean": column for name, column in scope.columns.items()}
    own |= {f"{name}.z": Typed(column, "real") for name, (column, _) in scaled.items()}
    scope = scope.plus(own)
    if source := next(filter(scope.knows, study.order), None):
        return double(as_number(scope.value(source)).sql)
    return double("__revenue" if study.revenue else place_sql(model, "__segment"))
