"""Fitting a `Space` to the customers: exact ranges from SQL, everything else from the sample."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.shares import SHARE
from segmentry.features.skew import scale_of
from segmentry.language import listing, phrase, t
from segmentry.preprocessing.combinations import (
    chosen_scores,
    principal_components,
    score_combinations,
)
from segmentry.preprocessing.scaling import UNIT_SCALES, category_axes, number_axis
from segmentry.preprocessing.shares import share_axis
from segmentry.preprocessing.shrinkage import prior_of
from segmentry.preprocessing.space import (
    GRID,
    Axis,
    Boundary,
    LinearCombination,
    Space,
    axes_sql,
    combination_matrix,
    measured,
)
from segmentry.preprocessing.weights import feature_weights
from segmentry.sql.dialect import Kind
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Study
from segmentry.study.settings import MOST_FEATURES


@dataclass(frozen=True)
class Prepared:
    space: Space
    notes: list[str]


def fit_space(engine: Engine, study: Study, customers: Customers) -> Prepared:
    axes, factors, constant = _axes(engine, study, customers)
    scaled = _scaled_sample(engine, customers, axes)
    places: dict[str, list[int]] = {name: [] for name in factors}
    for i, axis in enumerate(axes):
        places[axis.feature].append(i)

    varying = [name for name in study.clustered if name not in constant]
    by_feature = {name: scaled[:, places[name]] for name in varying}
    weights, notes = feature_weights(study, by_feature) if varying else ({}, [])
    weights = {name: weights.get(name, 0.0) for name in study.clustered}
    if alike := [phrase(study.features[n].label) or n for n in study.clustered if n in constant]:
        notes.append(t("The same for everyone, so given no weight: {names}.", names=listing(alike)))

    scores = score_combinations(study, axes, places)
    if study.cluster_on:
        coordinates = chosen_scores(study, scores)
    else:
        coordinates = [
            LinearCombination(name=name, terms=[(i, float(np.sqrt(weights[name] * factors[name])))])
            for name in study.clustered
            for i in places[name]
            if weights[name]
        ]
    # With nothing that varies, everyone is one profile, and only k = 1 will be accepted.
    coordinates = coordinates or [LinearCombination(name=axes[0].feature, terms=[(0, 0.0)])]
    if study.pca and len(coordinates) > 1:
        coordinates = principal_components(coordinates, scaled, study.pca)
    grid = _grid(coordinates, scaled)
    space = Space(axes=axes, weights=weights, coordinates=coordinates, scores=scores, grid=grid)
    boundaries, dropped = _boundaries(study, customers, scores)
    return Prepared(space.but(boundaries=boundaries), notes + dropped)


def _boundaries(
    study: Study, customers: Customers, scores: list[LinearCombination]
) -> tuple[list[Boundary], list[str]]:
    """Those of the study's boundaries that these features allow, and notes."""
    kinds: dict[str, Kind] = {**customers.kinds, **{score.name: "real" for score in scores}}
    found, notes = [], []
    for source in study.boundaries:
        names = parse(source).names
        lists = {name: study.lists[name] for name in names if name in study.lists}
        wanted = {simplified(name) for name in names if name not in lists}
        read = {name: kind for name, kind in kinds.items() if simplified(name) in wanted}
        if read.keys() & customers.inputs.keys():
            notes.append(
                t("The graph smooths its features, so {boundary} is no boundary.", boundary=source)
            )
        elif wanted == set(map(simplified, read)):
            found.append(Boundary(when=source, kinds=read, lists=lists))
    return found, notes


def _axes(
    engine: Engine, study: Study, customers: Customers
) -> tuple[list[Axis], dict[str, float], set[str]]:
    """The axes, what makes each feature count as one column, and the constant features."""
    scored = {n for s in study.scores.values() for g in (s.weights, *s.groups.values()) for n in g}
    names = [n for n in customers.kinds if study.features[n].cluster or n in scored]
    is_text = {name: customers.kinds[name] == "text" for name in names}
    quoted = {name: engine.dialect.name(customers.inputs.get(name, name)) for name in names}
    for name in names:
        if (per := study.features[name].per) and customers.kinds.get(per, "text") == "text":
            raise SegmentryError("bad_rate_base", name=name, per=per)
    priors = {n: prior_of(engine, customers, n, study.features[n]) for n in names}
    columns = [
        quoted[n]
        if is_text[n]
        else measured(engine.dialect, quoted[n], study.features[n].per, priors[n])
        for n in names
    ]
    (ends,) = engine.rows(
        f"SELECT {', '.join(f'min({c}), max({c})' for c in columns)} FROM {customers.table}"
    )
    listed = ", ".join(f"{column} AS __v{i}" for i, column in enumerate(columns))
    sample = engine.columns(f"SELECT {listed} FROM {customers.sample()} s")
    axes, factors, constant = [], dict.fromkeys(names, 1.0), set()
    for i, (name, values) in enumerate(zip(names, sample.values(), strict=True)):
        low, high = ends[2 * i : 2 * i + 2]
        if is_text[name]:
            levels, variance = category_axes(name, values)
            axes += levels
            # As much variance as a z-score has; on unit scales, two levels lie 1 apart.
            factors[name] = 0.5 if study.scale in UNIT_SCALES else 1 / (variance or 1)
            low, high = 0, variance
        elif study.features[name].measure == SHARE:
            axes.append(share_axis(name, values))
        else:
            feature, method = study.features[name], scale_of(study, name)
            axis = number_axis(name, feature, method, values, (low or 0, high or 0), study.bins)
            axes.append(axis.but(prior=priors[name]))
        if low == high:
            constant.add(name)
    if len(axes) > MOST_FEATURES:
        raise SegmentryError("too_many_axes", count=len(axes), limit=MOST_FEATURES)
    return axes, factors, constant


def _scaled_sample(engine: Engine, customers: Customers, axes: list[Axis]) -> ndarray:
    """Of shape (rows, axes). It is fetched again, because scaling is written only once, as SQL."""
    listed = ", ".join(f"__a{i}" for i in range(len(axes)))
    source = axes_sql(engine.dialect, axes, customers.sample(), customers.inputs)
    columns = engine.columns(f"SELECT {listed} FROM ({source}) s ORDER BY {customers.order}")
    return np.stack(list(columns.values()), axis=1)


def _grid(coordinates: list[LinearCombination], scaled: ndarray) -> float:
    """Coarser or finer only where unscaled or heavily weighted features are far from 1 in size."""
    widest = float((scaled @ combination_matrix(coordinates, scaled.shape[1])).std(0).max())
    return GRID if not widest or 2**-6 < widest < 2**3 else GRID * 2.0 ** round(np.log2(widest))
