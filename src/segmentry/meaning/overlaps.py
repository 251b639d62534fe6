"""Rows that are in two files, because one is a copy or their periods overlap."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal

from segmentry.language import t
from segmentry.meaning.inquiry import Inquiry, answering
from segmentry.reading import Records

_COMPARED_ROWS = 300_000
_FEWEST_MATCHES = 5


@dataclass(frozen=True)
class _File:
    first_day: int
    last_day: int
    rows: int


def without_overlap(inquiry: Inquiry, statuses: list[str]) -> tuple[Records, Decimal]:
    """The records with each row that is in several files once, and the money of the copies."""
    records, answer = inquiry.records, inquiry.answer("overlap")
    if not records.has_files or answer == "keep":
        return records, Decimal(0)
    engine, day = inquiry.engine, inquiry.column("date") or "0"
    spans = engine.rows(
        f"SELECT __file, min({day}), max({day}), count(*) FROM {records.table}"
        f" WHERE {day} IS NOT NULL GROUP BY __file ORDER BY 3, 2, 1"
    )
    files = {name: _File(*counts) for name, *counts in spans}
    # A later export may have a newer status or refund for the same purchase.
    changing = {*inquiry.earlier.statuses, *statuses, "status", "refund"}
    names = [name for name in records.columns if name not in changing]
    overlapping, key = _overlapping(inquiry, files, day, names), engine.dialect.names(names)
    if not overlapping:
        return records, Decimal(0)
    ranks = " ".join(
        f"WHEN {engine.dialect.text(str(name))} THEN {rank}"
        for rank, name in enumerate(files)
        if name in overlapping
    )
    ranked = f"SELECT *, CASE CAST(__file AS STRING) {ranks} END AS __rank FROM {records.table}"
    # Of the files that have a row, the one that has it most often stands, or else the latest.
    weighed = (
        f"SELECT *, count(*) OVER (PARTITION BY {key}, __rank) * {len(files)} + __rank AS __weight"
        f" FROM ({ranked}) ranked"
    )
    marked = engine.table(
        f"SELECT *, coalesce(__weight < max(__weight) OVER (PARTITION BY {key}), FALSE)"
        f" AS __is_copy FROM ({weighed}) weighed"
    )
    ((rows, total),) = engine.rows(
        f"SELECT count(*), sum({inquiry.amount or 0}) FROM {marked} WHERE __is_copy"
    )
    own = [*records.columns, *(["__row"] if inquiry.study.records == "table" else [])]
    kept = engine.table(f"SELECT {engine.dialect.names(own)} FROM {marked} WHERE NOT __is_copy")
    engine.drop(marked)
    inquiry.notes.append(
        t(
            "The files overlap: {rows:,} {rows:row is|rows are} in more than one, and "
            "{rows:counts|count} once.",
            rows=rows,
        )
    )
    set_aside = {**records.set_aside, "overlap": rows}
    return replace(records, table=kept, set_aside=set_aside), Decimal(total or 0)


def _overlapping(
    inquiry: Inquiry, files: dict[object, _File], day: str, names: list[str]
) -> set[object]:
    """The files that repeat nearly all that another has for the days that both cover."""
    where, size = _compared_rows(list(files.values()), day)
    if not where:
        return set()
    sample = replace(inquiry, sampled=where).of_sample(size)
    engine, day = sample.engine, sample.column("date") or "0"
    key = list(map(engine.dialect.name, names))
    texts = ", ".join(f"coalesce(CAST({name} AS STRING), '')" for name in key)
    counted = engine.table(
        f"SELECT __file, min({day}) AS day, count(*) AS n, md5(concat_ws('|', {texts})) AS row_key"
        f" FROM {sample.records.table} GROUP BY __file, {', '.join(key)}"
    )
    engine.drop(sample.records.table)
    has_ids = inquiry.column("order" if inquiry.study.records == "ledger" else "customer")
    pairs = engine.rows(
        f"SELECT a.__file, b.__file, sum(a.n) AS matched FROM {counted} a JOIN {counted} b"
        " ON a.row_key = b.row_key AND a.n = b.n AND a.__file < b.__file GROUP BY 1, 2"
        f" HAVING sum(a.n) >= {1 if has_ids else _FEWEST_MATCHES} ORDER BY 3 DESC, 1, 2 LIMIT 2000"
    )
    days = defaultdict(list)
    by_day = f"SELECT __file, day, sum(n), count(*) FROM {counted} GROUP BY __file, day"
    for name, *counts in engine.rows(by_day) if pairs else []:
        days[name].append(counts)
    engine.drop(counted)
    sure, doubtful, doubtful_rows = set(), set(), 0
    for *pair, matched in pairs:
        first, last = max(files[f].first_day for f in pair), min(files[f].last_day for f in pair)
        within = ([c for c in days[name] if first <= c[0] <= last] for name in pair)
        rows, distinct = min((int(sum(c[1] for c in w)), sum(c[2] for c in w)) for w in within)
        # Where rows often repeat within a file, they also match between files by chance.
        by_chance = 1 - distinct / rows
        if matched >= (0.5 if has_ids and by_chance < 0.1 else 0.9) * rows:
            sure.update(pair)
        elif matched >= max(_FEWEST_MATCHES, (0.2 + 2 * by_chance) * rows):
            doubtful.update(pair)
            doubtful_rows += int(matched)
    if inquiry.answer("overlap"):
        return sure | doubtful
    if doubtful:
        choices = [
            answering("shared_rows_count_once", {"overlap": "once"}),
            answering("shared_rows_all_count", {"overlap": "keep"}),
        ]
        inquiry.ask("files_share_rows", choices, rows=doubtful_rows)
    return sure


def _compared_rows(files: list[_File], day: str) -> tuple[str, int]:
    """A condition for the days that two files cover, and about how many rows meet it.

    If their rows are many, it takes only some of those days.
    """
    covering: Counter[int] = Counter()
    rows: defaultdict[int, float] = defaultdict(float)
    for file in files:
        for number in (days := range(file.first_day, file.last_day + 1)):
            covering[number] += 1
            rows[number] += file.rows / len(days)
    shared = sorted(number for number, count in covering.items() if count > 1)
    step = int(sum(rows[number] for number in shared) / _COMPARED_ROWS) + 1
    # Where two exports meet, they may share just one day.
    meeting = {f.first_day for f in files} & {f.last_day for f in files}
    chosen = sorted({*shared[step // 2 :: step], *meeting.intersection(shared)})
    size = int(sum(rows[number] for number in chosen))
    if len(chosen) > 1000:
        return f"{day} BETWEEN {chosen[0]} AND {chosen[-1]} AND {day} % {step} = 0", size
    return f"{day} IN ({', '.join(map(str, chosen))})" if chosen else "", size
