"""Segments that grow from the customers who already carry a grade."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy import ndarray

from segmentry.engines.collecting import block_of
from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.features.customers import Customers
from segmentry.features.sampling import draw_limit
from segmentry.kmeans import label_validation, seeded
from segmentry.kmeans.choosing import LEAST_STABILITY, Verdict, judge
from segmentry.kmeans.curve import distinct_rows
from segmentry.kmeans.points import Block
from segmentry.kmeans.search import Samples, Search
from segmentry.kmeans.seeded import Examples, Seeded, SeedingPlan
from segmentry.kmeans.seeded_planning import choose_plan
from segmentry.kmeans.silhouette import silhouette
from segmentry.kmeans.stability import crossed
from segmentry.preprocessing.points import points_of
from segmentry.preprocessing.space import Space
from segmentry.questions import ask
from segmentry.segments.clustering import (
    SILHOUETTE_ROWS,
    Clustering,
    Evidence,
    Grading,
    measure_evidence,
)
from segmentry.segments.grade_check import order_questions
from segmentry.segments.grade_order import Grade, by_label, label_counts, ordered_grades
from segmentry.sql.dialect import case
from segmentry.study import Study

LEAST_AGREEMENT = 0.8
"""Grades are natural groups only if K-means finds them unaided, with at least this ARI."""


def grade(engine: Engine, study: Study, customers: Customers, space: Space) -> Clustering | None:
    """Grow a cluster from each grade's labels. None when nobody has a label."""
    counts = label_counts(engine, customers.table)
    if not counts:
        return None
    grades, notes = ordered_grades(study, counts)
    _refuse_conflicts(study, grades)
    pin = by_label(engine.dialect, ((own, c) for c, own in enumerate(grades)))
    points = points_of(engine, study, customers, space, pin)
    labels = np.array([own.labels for own in grades])
    examples = Examples.of(_labelled(engine, customers, space, pin, labels), labels, points)
    if (distinct := distinct_rows(examples.whole, len(grades))) < len(grades):
        raise SegmentryError("too_few_profiles_for_grades", count=len(grades), distinct=distinct)
    if study.check_grades:
        ask(order_questions(study, space, grades, examples))
    plan = choose_plan(examples)
    found = seeded.fit(examples, plan, points)
    assess = partial(_evidence, study, grades, examples, plan, found)
    names = [own.name for own in grades]
    owners = found.owners.tolist()
    clustering = Clustering(found.centres, owners, assess, names, pin, notes)
    if study.spare_last_grade and space.boundaries:
        # Side 0 has those who meet no boundary, and a centre without a side draws anyone.
        return replace(clustering, sides=[0 if c == len(grades) - 1 else None for c in owners])
    return clustering


def _refuse_conflicts(study: Study, grades: list[Grade]) -> None:
    if len(grades) < 2:
        raise SegmentryError("one_grade", grade=grades[0].name)
    if study.k not in ("auto", len(grades)):
        raise SegmentryError(
            "k_differs_from_grades",
            k=study.k,
            count=len(grades),
            grades=[own.name for own in grades],
        )


def _labelled(
    engine: Engine, customers: Customers, space: Space, pin: str, labels: ndarray
) -> Block:
    """A bounded sample of each grade's labelled customers."""
    limits = map(draw_limit, labels.tolist(), seeded.quotas(labels).tolist())
    limit = case(((f"{pin} = {c}", str(limit)) for c, limit in enumerate(limits)), "0")
    source = f"(SELECT * FROM {customers.table} WHERE __draw < {limit})"
    columns = engine.columns(
        f"SELECT {', '.join(space.point)}, {pin} AS __pin"
        f" FROM ({space.sql(engine.dialect, source, customers.inputs)}) points"
        f" ORDER BY {customers.order}"
    )
    return block_of(columns)


def _evidence(
    study: Study, grades: list[Grade], examples: Examples, plan: SeedingPlan, found: Seeded
) -> Evidence:
    """The curves over k describe the customers without their labels; the rest, the grades."""
    rng, k, whole = np.random.default_rng(study.seed), examples.k, examples.whole
    bare, graded = Block(whole.values, whole.weights), found.assigned(whole)
    plain = Search()(bare, k, rng)
    unaided = judge(bare, plain, rng, study.max_k, refits=1)
    validation = label_validation.validate_labels(examples, plain.centres)
    stability = label_validation.stability(examples, plan, found, rng)
    shared = crossed(graded, bare.nearest(plain.centres)[0], bare.mass, k)
    verdict: Verdict = "constructed"
    if stability.min() < LEAST_STABILITY or (
        validation and not validation.methods["seeded"].recovers
    ):
        verdict = "unstable"
    elif unaided.verdict == "natural" and label_validation.adjusted_rand(shared) >= LEAST_AGREEMENT:
        verdict = "natural"
    choice = replace(unaided, verdict=verdict, stability=stability)
    evidence = measure_evidence(
        Samples(bare, bare, True, len(bare)), choice, plain.centres, None, rng
    )
    width = silhouette(bare.values, graded, SILHOUETTE_ROWS, rng, bare.weights)
    return replace(
        evidence, silhouette=width, grading=Grading(grades, plan, plain.centres, validation)
    )
