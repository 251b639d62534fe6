"""Columns that are stored with a type, as in Parquet, frames and workbooks."""

import re

from segmentry.reading.source import Source
from segmentry.sql.dialect import DUCKDB, case

# From here on, a float may have lost digits of a whole number. Excel keeps fifteen.
_EXACT_BELOW = {"DOUBLE": 10**15, "FLOAT": 2**24}


def is_number(stored: str) -> bool:
    return bool(
        re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL\(.*\)", stored)
    )


def is_date(stored: str) -> bool:
    return bool(re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", stored))


def value_of(source: Source, at: int) -> str:
    """The stored value, with a moment in time as the clock showed it in the column's own zone."""
    cell, stored = f"c{at}", source.types[at]
    if stored == "FLOAT":
        # By way of its digits, so that 0.1 stays 0.1.
        return f"CAST(CAST({cell} AS VARCHAR) AS DOUBLE)"
    if not (is_date(stored) and ("TZ" in stored or "ZONE" in stored)):
        return cell
    zone = source.zones.get(at, "UTC")
    if offset := re.fullmatch(r"(?:UTC)?([+-])(\d\d):?(\d\d)", zone):
        minutes = int(f"{offset[1]}1") * (60 * int(offset[2]) + int(offset[3]))
        return f"(timezone('UTC', CAST({cell} AS TIMESTAMPTZ)) + to_minutes({minutes}))"
    return f"timezone({DUCKDB.text(zone)}, CAST({cell} AS TIMESTAMPTZ))"


def text_of(source: Source, at: int) -> str:
    """As it would be written in a CSV file: 17850.0 is 17850, and NaN is a gap."""
    cell, stored = f"c{at}", source.types[at]
    if stored == "VARCHAR":
        return cell
    text = f"CAST({value_of(source, at)} AS VARCHAR)"
    if stored in _EXACT_BELOW:
        return case(
            [
                (f"isnan({cell})", "NULL"),
                (f"abs({cell}) >= {_EXACT_BELOW[stored]}", f"printf('%.15e', {cell})"),
                (f"{cell} = floor({cell})", f"CAST(CAST({cell} AS BIGINT) AS VARCHAR)"),
            ],
            text,
        )
    if stored == "BLOB":
        return f"coalesce(try(decode({cell})), hex({cell}))"
    return text
