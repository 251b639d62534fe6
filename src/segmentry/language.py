"""Text for people. It is written in English where it is used, and looked up in one catalogue."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]

_language: ContextVar[Language] = ContextVar("language", default="en")

# A value, and the plural that it counts.
_COUNTED = re.compile(
    r"\{(\w+)[^{}]*\} (?:distinct |hidden |principal |usable )?"
    r"(?:cell|component|customer|day|flight|group|label|link|opening|piece|profile|row|segment)s\b"
)


def current() -> Language:
    return _language.get()


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    token = _language.set(language)
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalogue(language: Language) -> dict[str, str]:
    if language == "en":
        return {}
    return tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))


def phrase(text: str) -> str:
    """Translate text from a study file. A user's own words pass through unchanged."""
    return catalogue(current()).get(text, text)


def t(template: str, /, **values: object) -> str:
    """Translate a literal message, then fill in its values."""
    return counted(phrase(template), values).format(**values)


def counted(template: str, values: Mapping[str, object]) -> str:
    """An English template with "{days} day" for "{days} days", where that value is 1."""
    return _COUNTED.sub(lambda m: m[0][:-1] if values.get(m[1]) in (1, "1") else m[0], template)


def listing(items: Iterable[object], most: int = 30) -> str:
    """Items in a row, cut short when there are very many."""
    texts = [str(item) for item in items]
    return t(", ").join([*texts[:most], "…"] if len(texts) > most else texts)
