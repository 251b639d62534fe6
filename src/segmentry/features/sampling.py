"""Samples that don't depend on row order or engine: the rows with the lowest hashes."""

from collections.abc import Mapping, Sequence

from segmentry.sql.dialect import HASH_RANGE, Dialect, Kind, added_up, double

SAMPLE_ROWS = 100_000


def key_draw(dialect: Dialect, keys: Sequence[str]) -> str:
    return dialect.hash(" || '|' || ".join(f"CAST({dialect.name(key)} AS STRING)" for key in keys))


def row_draw(dialect: Dialect, columns: Mapping[str, Kind], apart: Sequence[str] = ()) -> str:
    """For rows without a key. Equal rows are numbered, or they would all be drawn together.

    Rows that differ in the columns `apart` don't count as equal.
    """
    terms = []
    for i, (name, kind) in enumerate(sorted(columns.items())):
        column = dialect.name(name)
        # The remainder of doubles is exact, and equal on both engines; their text is not.
        whole = f"CAST(floor((abs({double(column)}) * 1000003e0) % {HASH_RANGE}e0) AS BIGINT)"
        code = dialect.hash(dialect.lower(column)) if kind == "text" else whole
        terms.append(f"coalesce({code} * {pow(48271, i + 2, HASH_RANGE)} % {HASH_RANGE}, {i})")
    total = f"(({added_up(terms) or '0'}) % {HASH_RANGE})"
    order = ", ".join(f"{dialect.name(name)} NULLS FIRST" for name in sorted(columns)) or "1"
    alike = ", ".join([total, *apart])
    copy = f"CAST(row_number() OVER (PARTITION BY {alike} ORDER BY {order}) AS BIGINT)"
    return f"(({total} + {copy} * 1103515245) % {HASH_RANGE} * 950706376 % {HASH_RANGE})"


def draw_limit(size: int, rows: int = SAMPLE_ROWS) -> int:
    """Draws below this make a sample of about `rows` out of `size`."""
    return HASH_RANGE if size <= rows else HASH_RANGE * rows // size
