"""Counting the formats in which a column's values are written."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from segmentry.engines.duckdb import DuckDB
from segmentry.reading.dates import NUMBER_DATE, OPEN_DATE, PLAIN_DATE, punctuated, without_serials
from segmentry.reading.numbers import MOST_DISCOUNT, PATTERNS
from segmentry.reading.source import matches
from segmentry.sql.casts import unwrapped
from segmentry.sql.dialect import DUCKDB, case

_NO_DATES = ("0000-00-00", "0001-01-01", "9999-12-31")
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "(null)", "none", "nil", "missing", "<na>"),
    *("-", "--", "---", "–", "—", "——", ".", "?", "/", "\\n", "#n/a", "#na", "#null!", "#div/0!"),
    *("unknown", "not available", "#value!", "#ref!", "#num!", "#name?", "#spill!", "#calc!"),
    *("空", "缺失", "未知", "不详", "不詳", "暂无", "暫無"),
    *(day + time for day in _NO_DATES for time in ("", " 00:00:00", " 23:59:59")),
)
"""What stands for no value among numbers or dates. In text, each of these is a value."""

DIGIT_CODE = r"0\d+|\d{16,}"
"""Digits that would not survive as a number."""

UNDECIDED_MARKS = {"point_or_group": "point", "comma_or_group": "comma"}
"""Numbers such as 1.035, with the decimal mark that would make them small."""
NUMBERS = ("whole", "point", "comma", *UNDECIDED_MARKS)
DATES = ("date", "early_date", "day_first", "month_first", "year_first", "day_or_year", "any_order")
"""An early date is in ISO form, with a day that could be a month."""
WORDS = ("word", "band")
"""A band is a range of numbers, such as 5+ or 18-25."""

_BAND = (
    r"(?i)([<>≤≥]=?|over|under|above|below|less than|more than) ?\d[\d.,]*k?"
    r"|\d[\d.,]*(k? ?\+| or (more|less|over)|\pL?[及或]?以[上下内]| ?(-|~|to) ?\d[\d.,]*k?)"
)
_WIDE = "０１２３４５６７８９．，％（）－＋／：￥＄−–’\xa0\u202f\u2009\u3000"
_NARROW = "0123456789.,%()-+/:¥$--'    "


@dataclass(frozen=True)
class FormatCount:
    count: int
    example: str
    distinct: int
    """Approximate, like the next two."""
    heads: int
    tails: int
    """How many different first and last numbers its dates have."""
    large: int
    """Bare numbers that are too large for a discount."""
    dated: int
    """Numbers that could be dates, such as 20140331 or Excel's 41729."""
    decorated: int
    """Values that are more than a plain cast can read."""


Formats = Mapping[str, FormatCount]
"""By the name of each format. Missing values are left out."""


def tidied(text: str) -> str:
    """A number or a date in ASCII digits and signs."""
    narrow = f"translate({text}, {DUCKDB.text(_WIDE)}, {DUCKDB.text(_NARROW)})"
    plain = f"CASE WHEN strlen({text}) = length({text}) THEN {text} ELSE {narrow} END"
    # Exports put ' or ` before digits to keep a spreadsheet off them. The point of Rs. is no mark.
    bare = DUCKDB.first_group(plain, "^\\s*['`](.+?)'?$")
    return unwrapped(DUCKDB, f"replace({bare}, 'Rs.', 'Rs')")


def is_missing(text: str) -> str:
    # A long IN list would be planned as a join, and so be worked out for every row.
    # One literal is planned faster than fifty, which counts where there are hundreds of columns.
    return f"list_contains(string_split({DUCKDB.text('|'.join(MISSING))}, '|'), lower({text}))"


def count_formats(
    local: DuckDB, rows: str, texts: Mapping[int, str], dates: set[int]
) -> dict[int, Formats]:
    """The formats of each of `texts`, by position. In the columns `dates`, digits are dates too."""
    found: dict[int, dict[str, FormatCount]] = defaultdict(dict)
    if not texts:
        return {}
    listed = ", ".join(texts.values())
    cells = f"SELECT unnest({list(texts)}) AS i, unnest([{listed}]) AS raw FROM {rows}"
    is_dated = f"list_contains({sorted(dates) or [-1]}, i)"
    counted = f"SELECT i, raw, {tidied('raw')} AS v, count(*) AS n FROM ({cells}) GROUP BY i, raw"
    dated = without_serials(punctuated("v"))
    values = f"SELECT i, CASE WHEN {is_dated} THEN {dated} ELSE v END AS v, raw, n"
    for at, form, *figures in local.rows(
        f"SELECT i, {_format_of('v')} AS form, sum(n), min(trim(raw)), approx_count_distinct(v),"
        " approx_count_distinct(left(v, 2)), approx_count_distinct(substr(v, 7, 2)),"
        f" coalesce(sum(n) FILTER (TRY_CAST(replace(v, ',', '.') AS DOUBLE) > {MOST_DISCOUNT}), 0),"
        f" coalesce(sum(n) FILTER ({matches('v', NUMBER_DATE)}), 0),"
        " coalesce(sum(n) FILTER (TRY_CAST(raw AS DOUBLE) IS NULL), 0)"
        f" FROM ({values} FROM ({counted})) WHERE NOT {is_missing('v')} GROUP BY ALL"
    ):
        found[at][form] = FormatCount(*figures)
    return {at: found[at] for at in texts}


def _format_of(text: str) -> str:
    point, comma = matches(text, PATTERNS["point"]), matches(text, PATTERNS["comma"])
    small, large, cut = r"(0?[1-9]|1[0-2])", r"(1[3-9]|2\d|3[01])", r"[-/.] ?"
    day, end = r"(0[1-9]|[12]\d|3[01])", r"(\D.*)?"
    orders = {
        "any_order": rf"{small}{cut}{small}{cut}.*",
        "day_or_year": rf"{large}{cut}{small}{cut}{day}{end}",
        "day_first": rf"{large}{cut}{small}{cut}.*",
        "month_first": rf"{small}{cut}{large}{cut}.*",
        "year_first": rf"\d\d{cut}{small}{cut}{day}{end}",
    }
    order = case(((matches(text, p), f"'{name}'") for name, p in orders.items()), "'word'")
    return case(
        [
            (matches(text, DIGIT_CODE), "'digit_code'"),
            (matches(text, r"-?\d+"), "'whole'"),
            (matches(text, r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))"), "'point'"),
            (matches(text, r"\D*"), "'word'"),
            (matches(text, r"\d{4}[-/]\d\d?[-/](0?[1-9]|1[0-2])([ T].*)?"), "'early_date'"),
            (matches(text, PLAIN_DATE), "'date'"),
            (matches(text, OPEN_DATE), order),
            (matches(text, _BAND), "'band'"),
            (f"NOT ({point} OR {comma})", "'word'"),
            (matches(text, "[^.,]*"), "'whole'"),
            # Each of these currencies is written with just one of the marks.
            (f"{comma} AND regexp_matches({text}, 'Rp|IDR|₫|VND|R\\$')", "'comma'"),
            (f"NOT {comma} OR {point} AND regexp_matches({text}, '[¥£元円万萬]|^\\$')", "'point'"),
            (f"NOT {point}", "'comma'"),
            (f"contains({text}, '.')", "'point_or_group'"),
        ],
        "'comma_or_group'",
    )
