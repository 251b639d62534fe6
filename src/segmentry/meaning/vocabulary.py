"""The words and layouts of exports, from `words.toml` and `exports.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from segmentry.sql.parsing import simplified

_CENTS = re.compile(r"(?<!per) (in )?(cents?|pence|fen|(单位 ?)?分)$")


@dataclass(frozen=True)
class Export:
    """The layout of one product's export."""

    name: str
    marks: Sequence[str]
    roles: Mapping[str, Sequence[str]]
    totals_per_order: bool = False
    pending_is_unpaid: bool = False
    guest: str | None = None
    """The customer id that all guests share."""


def known_export(headers: Sequence[str]) -> Export | None:
    present = set(map(simplified, headers))
    exports = (Export(**fields) for fields in _loaded("exports.toml")["exports"])
    return next((e for e in exports if present >= set(map(simplified, e.marks))), None)


def header_says(header: str, *topics: str) -> bool:
    """Whether a header has a word of any of these lists."""
    return any(_header_pattern(topic).search(_words(header)) for topic in topics)


def is_in_cents(header: str) -> bool:
    """Whether a header such as "amount_cents" or "金额(分)" gives hundredths as its unit."""
    return bool(_CENTS.search(_spaced(header)))


def value_says(value: str, topic: str) -> bool:
    """Whether a status has a word of this list."""
    return bool(re.search(pattern_of("statuses", topic), _plain(value)))


def values_saying(values: Iterable[str], topic: str) -> list[str]:
    """Those that begin with a word of this list."""
    finds = re.compile(pattern_of("statuses", topic)).match
    return sorted(value for value in values if finds(_plain(value)))


def id_is(value: str, topic: str) -> bool:
    return bool(re.fullmatch(pattern_of("ids", topic), _plain(value)))


@cache
def pattern_of(section: str, topic: str) -> str:
    """A list as one regular expression, which Python and both engines read alike."""
    return "|".join(_loaded("words.toml")[section][topic])


def plain_sql(text: str) -> str:
    """A value as the patterns expect it."""
    return f"translate(lower({text}), '_-', '  ')"


@cache
def currency_codes() -> dict[str, str]:
    """The code for each way to write a currency. A bare $ or ¥ may be one of several."""
    listed = _loaded("words.toml")["currencies"]
    return {word: code for code, words in listed.items() for word in [code, *words]}


def currency_in(header: str) -> str | None:
    """The currency that a header such as "Amount (EUR)" names."""
    words = re.findall(r"[A-Z]*[$€£¥￥₹]|[^\W_]+", header.upper())
    return next(filter(None, map(currency_codes().get, words)), None)


def _plain(value: str) -> str:
    return value.lower().replace("_", " ").replace("-", " ")


@lru_cache(maxsize=10_000)
def _words(header: str) -> str:
    return _CENTS.sub("", _spaced(header))


def _spaced(header: str) -> str:
    """In lower case with spaces between its words, and without a currency or a % as its unit."""
    text = unicodedata.normalize("NFKC", header).replace("#", " no ")
    text = re.sub(r"\((.{1,3})\)\s*$", lambda m: "" if currency_in(m[1]) else m[0], text)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    first, last = (pattern_of("headers", parts) for parts in ("first_parts", "last_parts"))
    words = " ".join(re.findall(r"[^\W_]+", text.lower()))
    return re.sub(rf"\b({first})({last})\b", r"\1 \2", words)


@cache
def _header_pattern(topic: str) -> re.Pattern[str]:
    words = _loaded("words.toml")["headers"][topic]
    whole = (f"(?<![a-z])(?:{w})(?![a-z])" if w.isascii() else w for w in words)
    return re.compile("|".join(whole))


@cache
def _loaded(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / name).read_text("utf-8"))
