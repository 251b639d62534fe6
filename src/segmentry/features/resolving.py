"""From a study as written to the study that these records allow."""

from collections.abc import Iterable
from dataclasses import dataclass

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.columns import survey
from segmentry.features.customers import Customers
from segmentry.features.ledger import TIME_NAMES, Ledger
from segmentry.features.measures import NEEDS_NOTHING
from segmentry.features.records import Bounds, own_records
from segmentry.language import listing, phrase, t
from segmentry.meaning.decisions import PURCHASE_ROLES
from segmentry.reading.roles import ASIDE
from segmentry.sql.expressions import Scope
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Feature, Study


@dataclass(frozen=True)
class Resolved:
    study: Study
    column_usage: dict[str, str]
    """For a table, what became of each column."""
    notes: list[str]


def resolve_columns(engine: Engine, study: Study, ledger: Ledger, has_labels: bool) -> Resolved:
    """Add the describing columns, and drop what a missing optional role takes with it."""
    _refuse_malformed(study, ledger)
    column_usage: dict[str, str] = {}
    coded: list[str] = []
    if study.records == "table":
        study, column_usage, coded = survey(engine, study, ledger)
    described = [*study.describe, *(["label"] if has_labels or ledger.has("label") else [])]
    taken = {simplified(name) for name in [*study.features, *study.keys]}
    extra = dict(_describing(study, ledger, name, name in ("label", *coded)) for name in described)
    extra = {name: feature for name, feature in extra.items() if simplified(name) not in taken}
    study = study.but(features=study.features | extra, describe=list(extra))
    if study.mix and ledger.has(simplified(study.mix) + ASIDE):
        study = study.but(mix=simplified(study.mix) + ASIDE)
    resolved = available(study, ledger, has_labels)
    lost = [
        f for name, f in study.features.items() if name not in resolved.features and not f.hidden
    ]
    absent = [n for n in study.roles if not ledger.has(n) and n not in ("label", *PURCHASE_ROLES)]
    notes = []
    if lost:
        notes.append(
            t(
                "There is no column for {roles}, so these features are left out: {features}.",
                roles=listing(absent),
                features=listing(phrase(feature.label) for feature in lost if feature.label),
            )
        )
    if not resolved.clustered:
        raise SegmentryError("no_features")
    return Resolved(resolved, column_usage, notes)


def _describing(study: Study, ledger: Ledger, name: str, is_category: bool) -> tuple[str, Feature]:
    """The feature for a column. It has the column's name, unless that is a figure's of ours."""
    aside = simplified(name) + ASIDE
    if study.records == "ledger" and ledger.has(aside):
        figures = [*study.features, *study.scores, *study.tags, "history"]
        is_taken = simplified(name) in map(simplified, figures)
        feature = Feature(of=[aside], cluster=False, label=name if is_taken else "")
        return aside if is_taken else name, feature
    if study.records == "ledger" and simplified(name) in TIME_NAMES:
        raise SegmentryError("no_column_to_describe", name=name)
    return name, Feature(cluster=False, category=is_category)


def available(study: Study, ledger: Ledger, has_labels: bool = False) -> Study:
    """The study without the features, filters and revenue that these records cannot give."""
    is_ledger = study.records == "ledger"
    scope = own_records(study, ledger, Bounds("0", 1) if is_ledger else None)[1]
    features: dict[str, Feature] = {}
    gone: set[str] = set()
    for name, feature in study.features.items():
        if feature.formula:
            possible = not gone & set(parse(feature.formula).names)
        else:
            possible = _measurable(name, feature, scope) or (name == "label" and has_labels)
        if possible:
            features[name] = feature
        else:
            gone.add(name)
    spreading = [name for name in study.graph.features if name not in gone]
    no_graph = {"rule": "none"} if study.graph.features and not spreading else {}
    return study.but(
        graph=study.graph.but(features=spreading, **no_graph),
        features=features,
        describe=[name for name in study.describe if name in features],
        filters={n: f for n, f in study.filters.items() if not gone & set(parse(f.keep).names)},
        revenue=study.revenue if study.revenue and ledger.scope.knows(study.revenue) else None,
    )


def refuse_empty_features(engine: Engine, customers: Customers, names: Iterable[str]) -> None:
    """A model would put everyone at such a feature's median. A few customers may lack one."""
    names = [name for name in names if name in customers.kinds]
    if names and customers.size >= 10:
        counts = ", ".join(f"count({engine.dialect.name(name)})" for name in names)
        (filled,) = engine.rows(f"SELECT {counts} FROM {customers.table}")
        if empty := [name for name, count in zip(names, filled, strict=True) if not count]:
            raise SegmentryError("feature_is_empty", columns=empty)


def _measurable(name: str, feature: Feature, scope: Scope) -> bool:
    if feature.where and not scope.knows(feature.where):
        return False
    if feature.measure == "companions":
        return all(map(scope.knows, feature.of))
    if feature.of:
        return any(map(scope.knows, feature.of))
    return feature.measure in NEEDS_NOTHING or scope.find(name) is not None


def _refuse_malformed(study: Study, ledger: Ledger) -> None:
    date = ledger.scope.columns.get("date")
    if study.records == "ledger" and (date is None or date.kind != "date"):
        raise SegmentryError("date_role_missing")
    for name in (name for name in study.clustered if study.features[name].hidden):
        raise SegmentryError("hidden_and_clustered", name=name)
    seen: set[str] = set()
    for name in [*study.keys, *study.features, *study.scores, *study.tags]:
        if name.lower() in seen:
            raise SegmentryError("name_used_twice", name=name)
        seen.add(name.lower())
