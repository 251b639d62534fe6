"""Fitting a `Space` to the customers: exact ranges from SQL, everything else from the sample."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.skew import scale_of
from segmentry.language import listing, phrase, t
from segmentry.space.scaling import category_axes, number_axis
from segmentry.space.space import GRID, Axis, Blend, Space, axes_sql, blend_matrix, measured
from segmentry.space.weights import feature_weights
from segmentry.study import Study
from segmentry.study.settings import MOST_FEATURES, Score

UNIT_SCALES = ("min-max", "rank", "bins", "mapping")


@dataclass(frozen=True)
class Prepared:
    space: Space
    notes: list[str]


def fit_space(engine: Engine, study: Study, customers: Customers) -> Prepared:
    axes, factors, constant = _axes(engine, study, customers)
    listed = ", ".join(f"__a{i}" for i in range(len(axes)))
    source = axes_sql(engine.dialect, axes, customers.sample(), customers.inputs)
    columns = engine.columns(f"SELECT {listed} FROM ({source}) s ORDER BY {customers.order}")
    scaled = np.stack(list(columns.values()), axis=1)
    places = {n: [i for i, axis in enumerate(axes) if axis.feature == n] for n in factors}
    varying = [name for name in study.clustered if name not in constant]
    by_feature = {name: scaled[:, places[name]] for name in varying}
    weights, notes = feature_weights(study, by_feature) if varying else ({}, [])
    weights = {name: weights.get(name, 0.0) for name in study.clustered}
    scores = [b for n, s in study.scores.items() if (b := _score(study, n, s, axes, places))]
    if study.cluster_on:
        coordinates = _chosen_scores(study, scores)
    else:
        coordinates = [
            Blend(name=name, terms=[(i, float(np.sqrt(weights[name] * factors[name])))])
            for name in study.clustered
            for i in places[name]
            if weights[name]
        ]
    # With nothing that varies, everyone is one profile, and only k = 1 will be accepted.
    coordinates = coordinates or [Blend(name=axes[0].feature, terms=[(0, 0.0)])]
    if study.pca and len(coordinates) > 1:
        coordinates = _principal_components(coordinates, scaled, study.pca)
    if dull := [phrase(study.features[n].label) or n for n in study.clustered if n in constant]:
        notes.append(t("The same for everyone, so given no weight: {names}.", names=listing(dull)))
    grid = _grid(coordinates, scaled)
    return Prepared(
        Space(axes=axes, weights=weights, coordinates=coordinates, scores=scores, grid=grid), notes
    )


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
            raise SegmentryError(
                t(
                    "The feature {name} is a rate per {per!r}, which is not a feature of numbers. "
                    "Name one that isn't hidden.",
                    name=name,
                    per=per,
                )
            )
    columns = [
        quoted[n] if is_text[n] else measured(engine.dialect, quoted[n], study.features[n].per)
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
        else:
            feature, method = study.features[name], scale_of(study, name)
            axes.append(
                number_axis(name, feature, method, values, (low or 0, high or 0), study.bins)
            )
        if low == high:
            constant.add(name)
    if len(axes) > MOST_FEATURES:
        raise SegmentryError(
            t(
                "The features and their levels make {count} columns, and the limit is {limit}. "
                "Cluster on fewer.",
                count=len(axes),
                limit=MOST_FEATURES,
            )
        )
    return axes, factors, constant


def _score(
    study: Study, name: str, score: Score, axes: list[Axis], places: Mapping[str, list[int]]
) -> Blend | None:
    """None when the records lack every feature of it."""
    shares = {feature: weight for feature, weight in score.weights.items() if feature in places}
    weighed = [
        {n: study.features[n].weight for n in group if n in places}
        for group in score.groups.values()
    ]
    groups = [group for group in weighed if any(group.values())]
    for group in groups:
        for feature, weight in group.items():
            shares[feature] = shares.get(feature, 0) + weight / sum(group.values()) / len(groups)
    terms = []
    for feature, share in shares.items():
        axis = axes[places[feature][0]]
        if axis.level is not None:
            raise SegmentryError(
                t(
                    "The score {name} can't add up the category {feature}.",
                    name=name,
                    feature=feature,
                )
            )
        against = study.features[feature].better == "low" and axis.method not in UNIT_SCALES
        terms.append((places[feature][0], -share if against else share))
    return Blend(name=name, terms=terms) if terms else None


def _chosen_scores(study: Study, scores: list[Blend]) -> list[Blend]:
    """Mapping weights multiply the coordinates as they are, without a square root."""
    by_name = {score.name: score for score in scores}
    factors = study.mapping_weights or [1.0] * len(study.cluster_on)
    if len(factors) != len(study.cluster_on) or not by_name.keys() >= set(study.cluster_on):
        raise SegmentryError(
            t(
                "cluster_on names {names} with {count} mapping weights, but the scores are "
                "{scores}. Name scores only, with one weight each.",
                names=listing(study.cluster_on),
                count=len(factors),
                scores=listing(by_name),
            )
        )
    return [
        Blend(name=name, terms=[(axis, share * factor) for axis, share in by_name[name].terms])
        for name, factor in zip(study.cluster_on, factors, strict=True)
    ]


def _principal_components(coordinates: list[Blend], scaled: ndarray, keep: float) -> list[Blend]:
    """`keep` is a number of components, or below 1 the share of the variance to keep."""
    from sklearn.decomposition import PCA

    matrix = blend_matrix(coordinates, scaled.shape[1])
    points = scaled @ matrix
    pca = PCA(keep if keep < 1 else min(int(keep), *points.shape), svd_solver="full").fit(points)
    # Rounded, because the last digits of a decomposition depend on the number of threads.
    return [
        Blend(
            name=f"pc{i + 1}",
            terms=list(enumerate(np.round(matrix @ component, 8).tolist())),
            offset=round(-float(pca.mean_ @ component), 8),
        )
        for i, component in enumerate(pca.components_)
    ]


def _grid(coordinates: list[Blend], scaled: ndarray) -> float:
    """Coarser or finer only where unscaled or heavily weighted features are far from 1 in size."""
    widest = float((scaled @ blend_matrix(coordinates, scaled.shape[1])).std(0).max())
    return GRID if not widest or 2**-6 < widest < 2**3 else GRID * 2.0 ** round(np.log2(widest))
