"""From a parsed expression to typed SQL. Only the forms listed here get through."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import NoReturn

from segmentry.errors import SegmentryError
from segmentry.sql.dialect import (
    DECIMAL,
    WIDE_DECIMAL,
    Dialect,
    Kind,
    Typed,
    day_number,
    double,
    real,
)
from segmentry.sql.functions import FUNCTIONS, Mismatch, alike, as_flag, as_number
from segmentry.sql.parsing import Parsed, parse, simplified

LONGEST_SQL = 200_000
"""Derived columns are written out in place, so a few lines could otherwise double without end."""

_COMPARISONS = {
    ast.Eq: "=",
    ast.NotEq: "<>",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


@dataclass(frozen=True)
class Scope:
    """The columns and lists that an expression may name."""

    dialect: Dialect
    columns: Mapping[str, Typed]
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, dialect: Dialect, kinds: Mapping[str, Kind], lists: Mapping[str, Sequence[str]]
    ) -> "Scope":
        """The columns of a table, under their own names."""
        return cls(dialect, {n: Typed(dialect.name(n), kind) for n, kind in kinds.items()}, lists)

    def find(self, name: str) -> Typed | None:
        if name in self.columns:
            return self.columns[name]
        wanted = simplified(name)
        return next((c for key, c in self.columns.items() if simplified(key) == wanted), None)

    def knows(self, source: str) -> bool:
        return all(name in self.lists or self.find(name) for name in parse(source).names)

    def plus(self, columns: Mapping[str, Typed]) -> "Scope":
        return replace(self, columns={**self.columns, **columns})

    def value(self, source: str) -> Typed:
        return _Renderer(self, source, parse(source)).whole(condition=False)

    def condition(self, source: str) -> str:
        """SQL that is true, false or NULL."""
        return _Renderer(self, source, parse(source)).whole(condition=True).sql


@dataclass(frozen=True)
class _Renderer:
    scope: Scope
    source: str
    parsed: Parsed

    def whole(self, condition: bool) -> Typed:
        try:
            value = self.render(self.parsed.tree)
            return Typed(as_flag(value), "flag") if condition else value
        except Mismatch:
            raise SegmentryError("expression_mismatch", source=self.source) from None

    def render(self, node: ast.expr) -> Typed:
        value = self._render(node)
        if len(value.sql) > LONGEST_SQL:
            raise SegmentryError("expression_too_large", source=self.source)
        return value

    def _render(self, node: ast.expr) -> Typed:
        match node:
            case ast.Name(id=name):
                return self._leaf(name)
            case ast.Constant(value=bool(truth)):
                return Typed("TRUE" if truth else "FALSE", "flag")
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return Typed(f"(NOT coalesce({as_flag(self.render(operand))}, FALSE))", "flag")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                value = as_number(self.render(operand))
                return Typed(f"(- {value.sql})", value.kind)
            case ast.BoolOp(op=op, values=values):
                word = " AND " if isinstance(op, ast.And) else " OR "
                return Typed(f"({word.join(as_flag(self.render(v)) for v in values)})", "flag")
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _arithmetic(self.render(left), _ARITHMETIC[type(op)], self.render(right))
            case ast.Compare(left=left, ops=ops, comparators=others):
                parts = map(self._compare, [left, *others], ops, others)
                return Typed(f"({' AND '.join(parts)})", "flag")
            case ast.IfExp(test=test, body=body, orelse=orelse):
                (yes, no), kind = alike([self.render(body), self.render(orelse)])
                condition = as_flag(self.render(test))
                return Typed(f"CASE WHEN {condition} THEN {yes} ELSE {no} END", kind)
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]):
                return self._call(self.parsed.words.get(name, "").lower(), args)
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise SegmentryError(
            "expression_not_allowed", source=self.source, functions=list(FUNCTIONS)
        )

    def _leaf(self, name: str) -> Typed:
        if name in self.parsed.texts:
            return Typed(self.scope.dialect.text(self.parsed.texts[name]), "text")
        if name in self.parsed.numbers:
            digits = self.parsed.numbers[name]
            if not float(digits) < 1e300:
                raise Mismatch
            exact = "e" not in digits.lower() and len(digits) < 16
            return (
                Typed(f"{Decimal(digits):f}", "number")
                if exact
                else Typed(real(float(digits)), "real")
            )
        if name not in self.parsed.words:
            self._refuse()
        if column := self.scope.find(self.parsed.words[name]):
            return column
        raise SegmentryError(
            "expression_name_unknown",
            source=self.source,
            name=self.parsed.words[name],
            names=list(self.scope.columns),
        )

    def _literal(self, node: ast.expr) -> str | None:
        name = node.id if isinstance(node, ast.Name) else ""
        return self.parsed.texts.get(name, self.parsed.numbers.get(name))

    def _listed(self, node: ast.expr) -> Sequence[str] | None:
        """The literals in a named list, in brackets, or alone."""
        if isinstance(node, ast.Name) and self.parsed.words.get(node.id) in self.scope.lists:
            return self.scope.lists[self.parsed.words[node.id]]
        nodes = node.elts if isinstance(node, ast.Tuple | ast.List) else [node]
        literals = [literal for item in nodes if (literal := self._literal(item)) is not None]
        return literals if len(literals) == len(nodes) else None

    def _beside(self, kind: Kind, node: ast.expr) -> Typed:
        """A literal takes the kind of what it is compared with: an id 17850, a date in quotes."""
        literal = self._literal(node)
        if kind == "text" and isinstance(node, ast.Constant) and isinstance(node.value, bool):
            return self._read_as(kind, str(node.value).lower())
        if literal is None or kind not in ("text", "date"):
            return self.render(node)
        return self._read_as(kind, literal)

    def _read_as(self, kind: Kind, literal: str) -> Typed:
        if kind == "text":
            return Typed(self.scope.dialect.text(literal.strip()), kind)
        try:
            return Typed(str(day_number(date.fromisoformat(literal))), "date")
        except ValueError:
            raise Mismatch from None

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> str:
        if self._literal(left) is not None and type(op) in _COMPARISONS:
            value = self._beside(self.render(right).kind, left)
        else:
            value = self.render(left)
        if isinstance(op, ast.Is | ast.IsNot):
            if not (isinstance(right, ast.Constant) and right.value is None):
                self._refuse()
            return f"{value.sql} IS {'NOT ' * isinstance(op, ast.IsNot)}NULL"
        if type(op) in _COMPARISONS:
            others = [self._beside(value.kind, right)]
        elif isinstance(right, ast.Tuple | ast.List):
            others = [self._beside(value.kind, item) for item in right.elts]
        elif value.kind in ("text", "date") and (listed := self._listed(right)) is not None:
            others = [self._read_as(value.kind, item) for item in listed]
        else:
            others = [self.render(right)]
        if value.both_ways:
            others = [self._turned(other) for other in others]
        (first, *rest), kind = alike([value, *others])
        if kind == "text":
            numeric = any(getattr(side, "id", "") in self.parsed.numbers for side in (left, right))
            if numeric and isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                raise Mismatch  # as text, the id 99 would be above 500
            first, *rest = map(self.scope.dialect.lower, (first, *rest))
        if isinstance(op, ast.NotIn | ast.NotEq):
            # An empty cell is not 'x': SQL's own <> would drop that row without a word.
            return f"coalesce({first} NOT IN ({', '.join(rest)}), TRUE)" if rest else "TRUE"
        if isinstance(op, ast.In):
            return f"{first} IN ({', '.join(rest)})" if rest else "FALSE"
        return f"{first} {_COMPARISONS[type(op)]} {rest[0]}"

    def _turned(self, route: Typed) -> Typed:
        capitals = Typed(self.scope.dialect.upper(route.sql), route.kind)
        return FUNCTIONS["both_ways"].render(self.scope.dialect, [capitals], ())

    def _call(self, name: str, args: list[ast.expr]) -> Typed:
        if name not in FUNCTIONS:
            self._refuse()
        function = FUNCTIONS[name]
        literals: Sequence[str] | None = ()
        if function.ends_with_list and args:
            args, literals = args[:-1], self._listed(args[-1])
        if literals is None or len(args) not in function.arguments:
            raise Mismatch
        return function.render(self.scope.dialect, [self.render(arg) for arg in args], literals)


def _arithmetic(left: Typed, symbol: str, right: Typed) -> Typed:
    if left.kind == right.kind == "date" and symbol == "-":
        return Typed(f"({left.sql} - {right.sql})", "number")
    left, right = as_number(left), as_number(right)
    if symbol == "/":
        return Typed(f"({double(left.sql)} / nullif({double(right.sql)}, 0e0))", "real")
    if "real" in (left.kind, right.kind):
        return Typed(f"({double(left.sql)} {symbol} {double(right.sql)})", "real")
    if symbol != "*":
        return Typed(f"(CAST({left.sql} AS {WIDE_DECIMAL}) {symbol} {right.sql})", "number")
    # 19 digits, since DuckDB keeps a product of two 18-digit decimals in 18, and overflows.
    product = f"(CAST({left.sql} AS DECIMAL(19, 6)) * CAST({right.sql} AS {DECIMAL}))"
    return Typed(product, "number")
