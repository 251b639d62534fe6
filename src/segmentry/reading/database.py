"""A table or query of a database, as a source like any file."""

from dataclasses import replace

from segmentry.databases.address import Address
from segmentry.engines.duckdb import DuckDB
from segmentry.reading.frames import numbered_rows, parquet_source
from segmentry.reading.layout import safe_names
from segmentry.reading.request import ReadOptions
from segmentry.reading.source import Source, cell_names

_MOST_DIGITS = 38


def database_source(local: DuckDB, address: Address, options: ReadOptions) -> Source:
    """The rows are fetched once, and wait on disk. Numbers keep every digit."""
    from segmentry.databases.spooling import spool

    path = local.scratch / f"{local.fresh_name()}.parquet"
    found = spool(
        address, options.table, options.query, options.most_rows, path, local.check_cancelled
    )
    stored = parquet_source(local, found.name, path)
    casts = {at: "DOUBLE" for at, kind in found.numbers.items() if kind == "float"}
    casts |= _decimals(local, stored, [at for at in found.numbers if at not in casts])
    cells = ", ".join(
        f"TRY_CAST({cell} AS {casts[at]}) AS {cell}" if at in casts else cell
        for at, cell in enumerate(cell_names(len(found.headers)))
    )
    source = replace(
        stored,
        headers=safe_names(found.headers),
        types=[casts.get(at, kind) for at, kind in enumerate(stored.types)],
        scan=f"SELECT {cells} FROM ({stored.scan})",
        picking=None,
    )
    return replace(source, numbered=lambda: numbered_rows(source, 1))


def _decimals(local: DuckDB, source: Source, places: list[int]) -> dict[int, str]:
    """For each column of exact numbers, the narrowest type that holds them. NaN is missing.

    A column with an infinity, or a number of too many digits, stays text, which the reader names.
    """
    if not places:
        return {}
    listed = ", ".join(
        f"max(strpos(c{at} || '.', '.')), max(strlen(c{at}) - nullif(strpos(c{at}, '.'), 0)),"
        f" bool_or(contains(c{at}, 'nf'))"
        for at in places
    )
    (found,) = local.rows(f"SELECT {listed} FROM {source.sql}")
    types = {}
    for i, at in enumerate(places):
        whole, scale, is_infinite = found[3 * i] or 1, found[3 * i + 1] or 0, found[3 * i + 2]
        if whole <= _MOST_DIGITS and not is_infinite:
            digits = min(whole + scale, _MOST_DIGITS)
            types[at] = f"DECIMAL({digits},{digits - whole})"
    return types
