"""Customers in their segments, under new centres or under a frozen model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.features.customers import Customers
from segmentry.model import Centre
from segmentry.segments.assignment import placement_sql
from segmentry.space.space import Space
from segmentry.sql.dialect import Kind
from segmentry.study import Study

if TYPE_CHECKING:
    from segmentry.kmeans.points import Points


@dataclass(frozen=True)
class Placed:
    table: str
    """The customer table, with scores, tags, `__segment`, `__margin`, `__outlier`, `__clipped`
    and `__pinned`. It may be a subquery, so give it an alias in a join."""
    kinds: dict[str, Kind]
    """Of the features, scores and tags."""


def place(
    engine: Engine,
    study: Study,
    customers: Customers,
    space: Space,
    centres: Sequence[Centre],
    pin: str | None = None,
) -> Placed:
    sql, kinds = placement_sql(
        engine.dialect,
        study,
        space,
        centres,
        customers.table,
        customers.kinds,
        customers.inputs,
        pin,
    )
    return Placed(engine.table(sql), kinds)


def points_of(
    engine: Engine, study: Study, customers: Customers, space: Space, pin: str | None = None
) -> "Points":
    """The customers as points. `pin` is SQL for a labelled customer's cluster, else NULL."""
    from segmentry.kmeans.points import Block

    listed = ", ".join(space.point) + (
        f", CAST(coalesce({pin}, -1) AS INTEGER) AS __pin" if pin else ""
    )

    def query(source: str) -> str:
        return (
            f"SELECT {listed} FROM ({space.sql(engine.dialect, source, customers.inputs)}) points"
        )

    columns = engine.columns(f"{query(customers.sample())} ORDER BY {customers.order}")
    pins = columns.pop("__pin", None)
    sample = Block(np.stack(list(columns.values()), axis=1), pins=pins)
    return engine.points(query(customers.table), customers.size, sample, study.collect_limit)
