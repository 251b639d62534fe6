"""Arithmetic that works on arrays and on SQL alike, so that each formula is written once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from segmentry.sql.dialect import real

Value = Any
"""A number, an array of doubles with NaN for NULL, or `Sql`."""


def _text(value: Value) -> str:
    return value.text if isinstance(value, Sql) else real(value)


def _operator(symbol: str, turned: bool = False) -> Callable[["Sql", Value], "Sql"]:
    def apply(own: "Sql", other: Value) -> "Sql":
        left, right = (other, own) if turned else (own, other)
        return Sql(f"({_text(left)} {symbol} {_text(right)})")

    return apply


@dataclass(frozen=True)
class Sql:
    """An expression whose value is a double."""

    text: str

    __add__, __radd__ = _operator("+"), _operator("+", turned=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", turned=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", turned=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", turned=True)


def _function(name: str, on_arrays: Callable[..., Value]) -> Callable[..., Value]:
    def apply(*values: Value) -> Value:
        if any(isinstance(value, Sql) for value in values):
            return Sql(f"{name}({', '.join(map(_text, values))})")
        return on_arrays(*values)

    return apply


ln = _function("ln", np.log)
sqrt = _function("sqrt", np.sqrt)
floor = _function("floor", np.floor)
least = _function("least", np.minimum)
greatest = _function("greatest", np.maximum)
coalesce = _function("coalesce", lambda value, other: np.where(np.isnan(value), other, value))
_exp = _function("exp", np.exp)


def clip(value: Value, low: float, high: float) -> Value:
    return least(greatest(value, low), high)


def exp(value: Value) -> Value:
    """It neither overflows nor underflows, at which some databases stop."""
    return _exp(clip(value, -50, 50))


def logistic(value: Value) -> Value:
    return 1 / (1 + exp(0 - value))


def rounded(value: Value, digits: int) -> Value:
    """Engines differ in the last bit of a logarithm, and in how `round` treats a half."""
    return floor(value * 10**digits + 0.5) / 10**digits
