"""The few things that DuckDB and Spark spell differently. All other SQL is one text."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain
from typing import Literal
from unicodedata import decomposition, is_normalized

Kind = Literal["text", "number", "real", "date", "flag"]
"""A number is an exact decimal, a real is a double, and a date is a count of days since 1970."""

DECIMAL = "DECIMAL(18, 6)"
WIDE_DECIMAL = "DECIMAL(28, 6)"
HASH_RANGE = 2**31 - 1
LONGEST_CHAIN = 20

_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Typed:
    sql: str
    kind: Kind
    quick_null: str | None = None
    """SQL that is true just where the value is NULL, and costs far less than the value."""
    both_ways: bool = False
    """A route with its ends in alphabetical order: what it is compared with is turned likewise."""
    is_unique: bool = False
    """Every record is known to have a value of its own."""

    @property
    def is_null(self) -> str:
        return self.quick_null or f"{self.sql} IS NULL"


@dataclass(frozen=True)
class Column:
    """A column of the input, and the kind of value that it was read as."""

    kind: Kind
    header: str
    join: str | None = None
    """If it came from a joined table, the KEY or KEY:THEIRS of that join."""


@dataclass(frozen=True)
class Dialect:
    name: Callable[[str], str]
    """Quote an identifier."""
    text: Callable[[str], str]
    """Quote a string."""
    from_hex: str
    days: str
    """From a date to a count of days since 1970."""
    is_float: str
    """Whether a value is stored as a float."""
    scientific: str
    """A float as text, with an exponent and every digit that it has."""
    trim: str
    """A text without any of some characters at its ends."""
    group: str
    """What stands for the first group in the replacement of a regular expression."""
    lower: Callable[[str], str]
    upper: Callable[[str], str]
    """Both change one letter into one, whatever is beside it."""
    composed: Callable[[str], str]
    """A text with each accent joined to its letter."""
    fail: str
    """Stops the query with a message."""
    row_number: str
    """Numbers rows in the order in which they are stored."""
    finds: str
    """Whether a regular expression matches anywhere in a text."""
    among: str
    """Whether a value is in a long list, without a comparison for each entry."""
    try_cast: str = "TRY_CAST({} AS {})"
    """A value as a type, or NULL if it can't be cast."""
    quotient: str = "({} // {})"
    """Of two whole numbers, without the remainder."""
    shift: str = "({} << {})"
    bit_count: str = "CAST(bit_count({}) AS INTEGER)"

    def names(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.name, names))

    def matches(self, text: str, pattern: str) -> str:
        """Whether a regular expression matches the whole text."""
        return self.finds.format(text, self.text(f"^(?:{pattern})$"))

    def first_group(self, text: str, pattern: str) -> str:
        """The text, with a match of the pattern replaced by its first group."""
        return f"regexp_replace({text}, {self.text(pattern)}, {self.text(self.group)})"

    def hash(self, text: str) -> str:
        """A whole number below HASH_RANGE that both engines compute alike."""
        return f"({self.from_hex.format(f'substr(md5({text}), 1, 12)')} % {HASH_RANGE})"


def _duckdb_text(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def _spark_text(text: str) -> str:
    # What a backslash, a doubled quote or ${...} means depends on the session; hex never does.
    if re.search(r"[\\'$\x00-\x1f]", text):
        return f"CAST(X'{text.encode().hex()}' AS STRING)"
    return f"'{text}'"


def _spark_composed(text: str) -> str:
    """Spark has no function for it. This joins the accents of European scripts and of kana."""
    pairs = " ".join(
        letter + "".join(chr(int(part, 16)) for part in parts.split())
        for letter in map(
            chr, chain(range(0xC0, 0x500), range(0x1E00, 0x1F00), range(0x3040, 0x3100))
        )
        if re.fullmatch(r"\w+ \w+", parts := decomposition(letter)) and is_normalized("NFC", letter)
    )
    joined = (
        f"aggregate(split('{pairs}', ' '), {text}, (t, p) -> replace(t, substr(p, 2), left(p, 1)))"
    )
    return case([(f"{text} RLIKE '[\u0300-\u036f\u3099\u309a]'", joined)], text)


def lowered(text: str) -> str:
    """A literal as `Dialect.lower` would give it."""
    return "".join(letter.lower()[0] for letter in text)


def to_spark_name(name: str) -> str:
    """Spark fills in ${...} even inside quotes, so an invisible joiner goes between $ and {."""
    return re.sub("[$](?=\u2060*[{])", "$\u2060", name)


def from_spark_name(name: str) -> str:
    return re.sub("[$]\u2060(?=\u2060*[{])", "$", name)


def requoted(names: str) -> str:
    """An SQL list of columns, from Spark's quoting to DuckDB's."""
    return re.sub(
        "`((?:[^`]|``)*)`", lambda m: DUCKDB.name(from_spark_name(m[1].replace("``", "`"))), names
    )


DUCKDB = Dialect(
    name=lambda name: '"' + name.replace('"', '""') + '"',
    text=_duckdb_text,
    from_hex="CAST('0x' || {} AS BIGINT)",
    days="CAST({} - DATE '1970-01-01' AS INTEGER)",
    is_float="typeof({}) IN ('DOUBLE', 'FLOAT')",
    scientific="printf('%.15e', {})",
    trim="trim({}, ({}))",
    group="\\1",
    lower="lower({})".format,
    upper="upper({})".format,
    composed="nfc_normalize({})".format,
    fail="error({})",
    row_number="row_number() OVER ()",
    finds="regexp_matches({}, {})",
    among="({} IN (SELECT unnest([{}])))",
)
SPARK = Dialect(
    name=lambda name: "`" + to_spark_name(name).replace("`", "``") + "`",
    text=_spark_text,
    from_hex="CAST(conv({}, 16, 10) AS BIGINT)",
    days="unix_date({})",
    is_float="typeof({}) IN ('double', 'float')",
    scientific="format_string('%.15e', {})",
    trim="btrim({}, {})",
    group="$1",
    lower="lower(replace(replace({}, 'İ', 'i'), 'Σ', 'σ'))".format,
    upper="upper(replace({}, 'ß', 'ẞ'))".format,
    composed=_spark_composed,
    fail="raise_error({})",
    row_number="row_number() OVER (ORDER BY monotonically_increasing_id())",
    finds="regexp_like({}, {})",
    among="({} IN ({}))",
    quotient="({} div {})",
    shift="shiftleft({}, {})",
)
DIALECTS = {"duckdb": DUCKDB, "spark": SPARK}


def real(value: float) -> str:
    """A literal that both engines read as exactly this double, not as a decimal."""
    digits = repr(float(value))
    digits += "" if "e" in digits else "e0"
    return f"({digits})" if digits.startswith("-") else digits


def double(sql: str) -> str:
    return f"CAST({sql} AS DOUBLE)"


def exact(value: Typed) -> str:
    """A number or a real as a decimal, whose sums don't depend on their order."""
    return value.sql if value.kind == "number" else f"CAST({value.sql} AS {WIDE_DECIMAL})"


def fixed_point(sql: str, scale: float) -> str:
    """A double as a whole number of 1/scale, so that sums of it are exact in any order."""
    return f"CAST(floor({sql} * {real(scale)} + 0.5e0) AS BIGINT)"


def case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    whens = " ".join(f"WHEN {condition} THEN {value}" for condition, value in branches)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise


def added_up(terms: list[str]) -> str:
    """A long sum is bracketed in halves: DuckDB plans a chain in quadratic time."""
    if len(terms) <= LONGEST_CHAIN:
        return " + ".join(terms)
    half = len(terms) // 2
    return f"({added_up(terms[:half])}) + ({added_up(terms[half:])})"


def least(items: list[str]) -> str:
    """Spark's own `least` refuses a single argument."""
    return f"least({', '.join(items)})" if len(items) > 1 else items[0]


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def calendar_date(day: int) -> date:
    return _EPOCH + timedelta(int(day))
