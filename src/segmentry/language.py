"""Text for people. It is written in English where it is used, and looked up in one catalogue."""

import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]

_language: ContextVar[Language] = ContextVar("language", default="en")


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
    return phrase(template).format(**values)


def listing(items: Iterable[object], most: int = 30) -> str:
    """Items in a row, cut short when there are very many."""
    texts = [str(item) for item in items]
    return t(", ").join([*texts[:most], "…"] if len(texts) > most else texts)
