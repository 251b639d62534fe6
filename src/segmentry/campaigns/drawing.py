"""`campaign`: choosing a run's customers, and dividing them into arms by lot."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np

from segmentry.campaigns.planning import detectable, unbalanced
from segmentry.campaigns.record import CONTROL, MOST_ARMS, CampaignRecord
from segmentry.campaigns.results import Campaign
from segmentry.engines.duckdb import DuckDB
from segmentry.engines.scratch import Scratch
from segmentry.engines.signals import interrupting
from segmentry.errors import SegmentryError
from segmentry.language import current
from segmentry.model import Model, customer_table, load_model
from segmentry.outputs.tables import column_name, parquet_source
from segmentry.pipeline.options import Place, language
from segmentry.sql.dialect import DUCKDB, Kind, Typed, case, real
from segmentry.sql.expressions import Scope

_KINDS: dict[str, Kind] = {"VARCHAR": "text", "BOOLEAN": "flag", "DOUBLE": "real"}


def campaign(
    run: Place,
    name: str,
    *,
    segment: int | str | Iterable[int | str] | None = None,
    where: str | None = None,
    top: int | None = None,
    holdout: float | str = "10%",
    arms: str | Sequence[str] | None = None,
    lang: str | None = None,
) -> Campaign:
    """Draw a list to send from a run, with a random control group.

    Parameters
    ----------
    run
        A run folder, or the result of `fit` or `score`.
    name
        The campaign's name. The same name draws the same lots, and another name draws others.
    segment
        The id or name of a segment, or several. By default all.
    where
        A condition on the customer table, such as "buy_chance < 0.3".
    top
        Of those customers, only so many with the highest `expected_spend`.
    holdout
        The share that is sent nothing: "10%" or 0.1.
    arms
        The names of the versions to send, which share the rest equally. By default "send".

    Raises
    ------
    SegmentryError
        For anything wrong with the run or the options.
    """
    model, path = load_model(run), customer_table(run)
    with language(lang or model.language):
        if not (name := str(name).strip()):
            raise SegmentryError("campaign_unnamed")
        segments, share, versions = _segments(model, segment), _share(holdout), _arms(arms)
        scratch = Scratch()
        with closing(DuckDB(scratch.path)) as local, interrupting(local.connection):
            chosen = _chosen(local, model, path, segments, where, top)
            drawn = local.table(_lots(chosen, name, share, versions))
            counted = dict(local.rows(f"SELECT arm, count(*) FROM {drawn} GROUP BY arm"))
            sizes = {arm: counted.get(arm, 0) for arm in [*versions, *[CONTROL] * (share > 0)]}
            if not counted:
                raise SegmentryError("campaign_empty")
            if empty := [arm for arm, size in sizes.items() if not size]:
                raise SegmentryError("arm_empty", arm=empty[0], customers=sum(sizes.values()))
            members = local.columns(f"SELECT * EXCLUDE (customer) FROM {drawn} ORDER BY customer")
            record = CampaignRecord(
                name=name,
                language=current(),
                segments=segments or list(model.names),
                where=where,
                top=top,
                holdout=share,
                customers=sum(sizes.values()),
                arms=sizes,
                detectable=detectable(model, members, sizes) if share else None,
                unbalanced=unbalanced(members, versions) if share else [],
                model=model,
            )
            return Campaign(scratch, local, f"SELECT customer, segment, arm FROM {drawn}", record)


def _segments(model: Model, asked: int | str | Iterable[int | str] | None) -> list[int]:
    known = {n.casefold(): i for i, n in model.names.items()} | {str(i): i for i in model.names}
    items = [] if asked is None else [asked] if isinstance(asked, int | np.integer | str) else asked
    ids = set()
    for item in (str(item).strip().casefold() for item in items):
        for word in [item] if item in known else _listed(item):
            if word not in known:
                choices = [f"{i} {name}" for i, name in model.names.items()]
                raise SegmentryError("campaign_segment_unknown", segment=word, segments=choices)
            ids.add(known[word])
    return [i for i in model.names if i in ids]


def _listed(text: str) -> list[str]:
    return [word.strip() for word in text.replace("，", ",").split(",")]


def _share(holdout: float | str) -> float:
    """A bare 10 could be a percentage or a count, so it is refused."""
    text = str(holdout).strip().replace("％", "%")
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        raise SegmentryError("bad_holdout", value=holdout)
    return share


def _arms(asked: str | Sequence[str] | None) -> list[str]:
    if asked is None:
        return ["send"]
    names = _listed(asked) if isinstance(asked, str) else [str(name).strip() for name in asked]
    folded = {name.lower() for name in names} - {"", CONTROL}
    if not 0 < len(folded) == len(names) <= MOST_ARMS:
        raise SegmentryError("bad_arms", arms=names, most=MOST_ARMS)
    return names


def _chosen(
    local: DuckDB, model: Model, path: Path, segments: list[int], where: str | None, top: int | None
) -> str:
    """A query with a row for each chosen customer: `segment`, `past`, and any forecast.

    Somebody who has a row for each route gets one lot, in the best of their chosen segments.
    """
    source, key = parquet_source(path), DUCKDB.name(model.study.keys[0])
    try:
        described = local.rows(f"DESCRIBE SELECT * FROM {source}")
        local.rows(f"SELECT {key}, segment FROM {source} LIMIT 0")
    except duckdb.Error:
        raise SegmentryError("no_customer_table", path=path) from None
    columns = {n: Typed(DUCKDB.name(n), _KINDS.get(kind, "number")) for n, kind, *_ in described}
    conditions = [f"segment IN ({', '.join(map(str, segments or model.names))})"]
    if where:
        conditions.append(Scope(DUCKDB, columns, model.study.lists).condition(where))
    rank = case(((f"segment = {i}", str(at)) for at, i in enumerate(model.names)), "NULL")
    selected = [f"CAST({key} AS STRING) AS customer", f"arg_min(segment, {rank}) AS segment"]
    if past := _past_value(model, columns):
        selected.append(f"coalesce(fsum({past}), 0) AS past")
    if "expected_spend" in columns:
        selected.append("round(fsum(expected_spend), 6) AS expected_spend")
        selected.append("round(1 - product(1 - buy_chance), 6) AS buy_chance")
    sql = (
        f"SELECT {', '.join(selected)} FROM {source}"
        f" WHERE {' AND '.join(f'({c})' for c in conditions)} GROUP BY {key}"
    )
    if top is None:
        return sql
    if "expected_spend" not in columns:
        raise SegmentryError("top_without_forecast")
    if not isinstance(top, int | np.integer) or top < 1:
        raise SegmentryError("bad_top", value=top)
    order = "expected_spend DESC, buy_chance DESC, customer"
    return f"SELECT * FROM ({sql}) chosen ORDER BY {order} LIMIT {min(top, 2**40)}"


def _past_value(model: Model, columns: dict[str, Typed]) -> str | None:
    """The study's first sum of money, or else its first count."""
    features = model.study.features
    names = [n for unit in ("money", "count") for n, f in features.items() if f.unit == unit]
    found = (columns.get(column_name(name)) for name in names)
    return next((c.sql for c in found if c and c.kind in ("number", "real")), None)


def _lots(chosen: str, name: str, holdout: float, arms: Sequence[str]) -> str:
    """Each segment in the order of a hash, which is cut into the control group and the arms."""
    lot = f"md5({DUCKDB.text(f'campaign|{name}|')} || customer)"
    ordered = (
        f"SELECT *, row_number() OVER (PARTITION BY segment ORDER BY {lot}, customer) - 1 AS place,"
        f" count(*) OVER (PARTITION BY segment) AS size FROM ({chosen}) chosen"
    )
    held = f"floor(size * {real(holdout)} + 0.5)"
    turn = f"floor((place - {held}) * {len(arms)} / (size - {held}))"
    branches = [(f"place < {held}", DUCKDB.text(CONTROL))]
    branches += [(f"{turn} = {i}", DUCKDB.text(arm)) for i, arm in enumerate(arms)]
    return f"SELECT * EXCLUDE (place, size), {case(branches, 'NULL')} AS arm FROM ({ordered}) lots"
