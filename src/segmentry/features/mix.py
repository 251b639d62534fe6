"""Turning a column of the records into share features: to segment by, or to describe with."""

from dataclasses import dataclass, replace
from decimal import Decimal

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.keys import is_id, record_keys
from segmentry.features.ledger import Ledger
from segmentry.features.records import Bounds, own_records, spend_sql
from segmentry.features.resolving import Resolved
from segmentry.features.shares import SHARE, mixes, totals_sql
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import speaking, t
from segmentry.sql.parsing import simplified
from segmentry.study import Feature, Study
from segmentry.study.settings import MOST_FEATURES
from segmentry.window import Window

MOST_LEVELS = 20
LONGEST_LEVEL = 150
OTHER = "other"

EVIDENCE = "frequency"
"""The feature that says how thin a customer's history is."""

VARIES = 0.05
"""The share of customers with several values from which the latest is no fair description."""


@dataclass(frozen=True)
class _Column:
    levels: list[str]
    """The largest values, largest first."""
    other: float
    """The share of spend in all the rest."""
    varying: float
    """The share of customers who have several values."""


def with_mixes(engine: Engine, found: Resolved, ledger: Ledger, window: Window | None) -> Resolved:
    """Add shares for `mix_by`, and for each described column that varies within customers."""
    study, notes = found.study, [*found.notes]
    if not window:
        if study.mix_by:
            raise SegmentryError("mix_needs_records")
        return found
    if study.mix_by:
        study = _without_its_method(study)
    if (name := study.mix_by) and name not in mixes(study):
        column = _surveyed(engine, study, ledger, window, name)
        if len(column.levels) + (column.other > 0) < 2 or not column.levels:
            raise SegmentryError("mix_without_levels", name=name, least=LEAST_LEVEL)
        described = {n: f.but(cluster=False) for n, f in study.features.items()}
        evidence = Feature(
            measure="distinct", of=["date"], unit="count", cluster=False, label="Active days"
        )
        features = {**_shares(name, column, cluster=True), **described}
        study = study.but(
            features=features | ({} if EVIDENCE in features else {EVIDENCE: evidence})
        )
        if column.other > 0.5:
            notes.append(
                t(
                    "The {count} largest values of {name} hold only {share} of the total. A "
                    "column with fewer, broader values would give clearer segments.",
                    count=len(column.levels),
                    name=name,
                    share=Figure(1 - column.other, "share"),
                )
            )
    mixed = {*map(simplified, mixes(study)), "label"}
    for name in [n for n in study.describe if simplified(n) not in mixed]:
        values = ledger.scope.find(name)
        if values and values.kind == "text" and not is_id(study, ledger.scope, values):
            column = _surveyed(engine, study, ledger, window, name)
            is_roomy = len(study.features) + MOST_LEVELS < MOST_FEATURES
            if column.varying > VARIES and column.levels and is_roomy:
                shares = _shares(name, column, cluster=False)
                study = study.but(
                    features=study.features | shares, describe=[*study.describe, *shares]
                )
    return replace(found, study=study, notes=notes)


def _without_its_method(study: Study) -> Study:
    """A study's names, weights and sections are about its own features, which now only describe."""
    with speaking("en"):  # a study's texts are English, and are translated where they are shown
        title = t("Customer segments by what they buy")
        method = t(
            "Each customer is measured by how their spending divides among the values of one "
            "column. Segments differ in that mix, and not in how much is spent."
        )
    plain = Study(title=title, method=method, pin_labels=False)
    reset = ["title", "method", "pin_labels", "names", "thresholds", "boundaries", "sections"]
    reset += ["weights", "pca", "scores", "cluster_on", "mapping_weights", "tags", "start"]
    changes = {name: getattr(plain, name) for name in reset}
    return study.but(**changes, graph=plain.graph.but(rule="none"))


def _surveyed(engine: Engine, study: Study, ledger: Ledger, window: Window, name: str) -> _Column:
    """One pass over the records. A value that few customers have could point to them."""
    head, scope = own_records(study, ledger, Bounds.of(window))
    values = scope.find(name)
    if not values or values.kind == "date" or is_id(study, scope, values) or "`" in name:
        raise SegmentryError("mix_by_unfit_column", name=name)
    keys = record_keys(study)
    totals = engine.table(f"{head} {totals_sql(keys, values, spend_sql(study, scope))}")
    ((customers, varying, spend),) = engine.rows(
        "SELECT count(*), count(CASE WHEN __first <> __last THEN 1 END), sum(__spend) FROM"
        " (SELECT min(lower(__value)) AS __first, max(lower(__value)) AS __last,"
        f" sum(greatest(__spend, 0)) AS __spend FROM {totals} GROUP BY {keys}) customers"
    )
    largest = engine.rows(
        f"SELECT min(__value) AS __level, sum(__spend) AS __total FROM {totals} WHERE __spend > 0"
        f" AND lower(__value) <> '{OTHER}' AND length(__value) <= {LONGEST_LEVEL}"
        f" GROUP BY lower(__value)"
        f" HAVING count(DISTINCT __k0) >= {LEAST_LEVEL if customers >= 10 * LEAST_LEVEL else 1}"
        f" ORDER BY __total DESC, __level LIMIT {MOST_LEVELS}"
    )
    engine.drop(totals)
    named = sum(Decimal(total) for _, total in largest)
    other = float(1 - named / Decimal(spend)) if spend else 0.0
    return _Column([level for level, _ in largest], other, varying / max(customers, 1))


def _shares(name: str, column: _Column, cluster: bool) -> dict[str, Feature]:
    """There is always a share for other values, since later records may bring new ones."""
    shared = Feature(measure=SHARE, of=[f"`{name}`"], heading=name, unit="share", cluster=cluster)
    features = {
        # A condition has no way to quote a backtick.
        f"{name}={level}".replace("`", "'"): shared.but(
            level=level, label=t("{value} share", value=level)
        )
        for level in column.levels
    }
    other = shared.but(label=t("Share of other values"), cluster=cluster and column.other > 0)
    return features | {f"{name}={OTHER}": other}
