"""Text on its way to a CSV file, which somebody will open in a spreadsheet."""

from segmentry.sql.dialect import DUCKDB

_FORMULA = DUCKDB.text(r"^([\t\r]|\s*[=+\-@＝＋－＠])")
_NUMBER = DUCKDB.text(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def inert(text: str) -> str:
    """DuckDB's SQL for the text, with an apostrophe if it would be run as a formula."""
    runs = f"regexp_matches({text}, {_FORMULA}) AND NOT regexp_full_match({text}, {_NUMBER})"
    starts_plainly = f"{text} BETWEEN 'A' AND '龥' OR {text} BETWEEN '0' AND ':'"
    return f"CASE WHEN {starts_plainly} THEN {text} WHEN {runs} THEN '''' || {text} ELSE {text} END"
