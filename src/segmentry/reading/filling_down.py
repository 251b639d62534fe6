"""Empty cells that mean "as above", as on the later lines of an order or in a pivot table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from segmentry.reading.non_data_rows import non_data_sql
from segmentry.reading.source import Source, trimmed
from segmentry.reading.stored import text_of
from segmentry.sql.dialect import case


@dataclass(frozen=True)
class FillDown:
    """A row with an empty `key` goes on from the last row that has one. All are headers."""

    key: str
    columns: Sequence[str]
    """Those that it takes from that row."""
    own: Sequence[str]
    """Those that it must have itself, as a total below the rows does not."""
    date: str


def filled_down(source: Source, fill: FillDown) -> Source:
    places = {header: at for at, header in enumerate(source.headers)}
    if not places.keys() >= {fill.key, fill.date, *fill.columns, *fill.own}:
        return source
    source = source.numbered() if source.numbered else source

    def has(header: str) -> str:
        return f"{trimmed(text_of(source, places[header]))} IS NOT NULL"

    is_record = f"{non_data_sql(source, places[fill.date], None, 0)} IS NULL"
    goes_on = " AND ".join([f"NOT {has(fill.key)}", *map(has, fill.own), is_record])
    cells = []
    for header in fill.columns:
        cell = f"c{places[header]}"
        # In a list, an empty cell above is not passed over.
        keyed = case([(has(fill.key), f"[{cell}]")], "NULL")
        above = f"(last_value({keyed} IGNORE NULLS) OVER (ORDER BY line))[1]"
        cells.append(f"{case([(f'{goes_on} AND NOT {has(header)}', above)], cell)} AS {cell}")
    return replace(source, scan=f"SELECT * REPLACE ({', '.join(cells)}) FROM ({source.scan})")
