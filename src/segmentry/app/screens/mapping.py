"""The mapping table: which value of each feature earns which score."""

from starlette.responses import Response

from segmentry.app.columns import Columns
from segmentry.app.forms import feature_key, in_force, number, refit
from segmentry.app.jobs import Job
from segmentry.app.outcomes import Outcome
from segmentry.app.pages import Visit, get, page, post
from segmentry.app.waiting import with_outcome
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.preprocessing.space import Axis
from segmentry.study import Feature

FITTED_ROWS = 5
"""A fitted mapping has a pair for every few percentiles. So many of them are offered to edit."""


def show(visit: Visit, outcome: Outcome) -> Response:
    model = outcome.segmentation.model
    features = model.study.features
    mapped = [axis for axis in model.space.axes if len(axis.knots) > 1]
    return page(
        visit,
        "mapping.html",
        outcome=outcome,
        features=features,
        columns=Columns(model),
        tables={axis.feature: _rows(axis, features[axis.feature]) for axis in mapped},
    )


def _rows(axis: Axis, feature: Feature) -> list[tuple[str, str]]:
    if feature.mapping:
        return [(f"{value:.15g}", f"{score:.15g}") for value, score in feature.mapping]
    last = len(axis.knots) - 1
    spread = (axis.knots[round(last * n / (FITTED_ROWS - 1))] for n in range(FITTED_ROWS))
    rounded = {f"{float(f'{value:.4g}'):.15g}": f"{round(score, 2):g}" for value, score in spread}
    return list(rounded.items())


def change(visit: Visit) -> Job:
    """A table that was left as it was shown stays as it is, fitted or not."""
    tuning = dict(in_force(visit).tuning)
    for name, was in visit.group("was").items():
        cells = zip(*(visit.form.getlist(f"{c}.{name}") for c in ("value", "score")), strict=False)
        rows = [(value, score) for value, score in cells if value or score]
        if visit.text("reset") == name or not rows:
            tuning[feature_key(name, "mapping")] = None
        elif [cell for row in rows for cell in row] != was.split():
            pairs = sorted([number(value), number(score)] for value, score in rows)
            if len({value for value, _ in pairs}) < max(len(pairs), 2):
                raise SegmentryError("mapping_needs_rows", feature=visit.text(f"label.{name}"))
            tuning[feature_key(name, "mapping")] = pairs
    return refit(visit, t("Change the mapping table"), "mapping#result", tuning=tuning)


ROUTES = [
    get("/p/{project}/mapping", with_outcome(show, whole=True)),
    post("/p/{project}/mapping", change),
]
