"""Records as a study sees them: its roles, derived columns and lists, by name."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from segmentry.errors import SegmentryError
from segmentry.features.relative import with_share_of_top
from segmentry.meaning.cleaning import clean, stored_scope
from segmentry.meaning.decisions import PURCHASE_ROLES, Meaning
from segmentry.meaning.trade_words import with_meanings
from segmentry.reading import Column, Records, Request
from segmentry.reading.roles import ASIDE
from segmentry.sql.dialect import Dialect, Typed, case, lowered
from segmentry.sql.expressions import Scope
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Feature, Study
from segmentry.window import Window

TIME_NAMES = ("age", "history")
"""In a measure: a record's days before the as-of date, and the days in the window."""


@dataclass(frozen=True)
class Ledger:
    """A table of records, or for a `table` study a table of customers."""

    records: Records
    table: str
    """What the scope's SQL selects from. It may be a subquery."""
    scope: Scope
    meaning: Meaning = field(default_factory=Meaning)
    set_aside: Mapping[str, str] = field(default_factory=dict)
    """Each reason why a row is no record of a customer's, with the SQL that is true for it."""
    deductions: Mapping[str, Decimal] = field(default_factory=dict)
    """By reason, money that was read and that is in no row's revenue."""
    span: Window | None = None
    """From the first record to the day after the last, without stray dates."""
    size: int = 0
    """The number of records that have a date."""

    @classmethod
    def of(
        cls,
        study: Study,
        records: Records,
        dialect: Dialect,
        meaning: Meaning | None = None,
        for_any_records: bool = False,
        keep: Callable[[str], str] = "({})".format,
    ) -> "Ledger":
        """`keep` is an engine's `table`, for small lookups that every query would make anew."""
        meaning = meaning or Meaning()
        cleaned = clean(study, records.table, records.columns, meaning, dialect, for_any_records)
        table = cleaned.table
        scope = stored_scope(study, records.columns, dialect).plus(cleaned.columns)
        stored = scope.columns
        for i, (name, role) in enumerate(study.roles.items()):
            source = role.tidy if name in stored else role.formula
            if source and scope.knows(source):
                value = scope.value(source)
                if name in stored and value.both_ways and set(parse(source).names) == {name}:
                    # Routes are few, so each is tidied once.
                    code = stored[name].sql
                    pairs = f"SELECT {code} AS __code, {value.sql} AS __tidy FROM {records.table}"
                    table = _with_lookup(table, code, keep(f"{pairs} GROUP BY {code}"), i)
                    value = replace(value, sql=f"__tidy{i}")
                if name not in stored and (group := scope.columns.get(role.relative_to or "")):
                    table, value = with_share_of_top(table, value, group, i)
                table, value = _worked_out(table, value, f"__role{i}")
                scope = scope.plus({name: value})
        for name, groups in study.generalise.items():
            if column := scope.find(name):
                key = next(key for key, other in scope.columns.items() if other is column)
                scope = scope.plus({key: _generalised(dialect, name, column, groups)})
        table, scope = with_meanings(study, table, scope, meaning.answers)
        for i, (name, sources) in enumerate(study.derive.items()):
            if source := next(filter(scope.knows, sources), None):
                table, value = _worked_out(table, scope.value(source), f"__derived{i}")
                scope = scope.plus({name: value})
        own = {role: stored.get(role + ASIDE) for role in PURCHASE_ROLES if role in study.roles}
        scope = scope.plus({role: column for role, column in own.items() if column})
        return cls(records, table, scope, meaning, cleaned.set_aside)

    def between(self, first_day: str, last_day: str) -> "Ledger":
        """With the rows of any other day set aside as strays."""
        is_stray = f"coalesce({self.sql('date')} NOT BETWEEN {first_day} AND {last_day}, FALSE)"
        return replace(self, set_aside={"stray_date": is_stray, **self.set_aside})

    def has(self, name: str) -> bool:
        return name in self.scope.columns

    def sql(self, name: str) -> str:
        return self.scope.columns[name].sql


def _worked_out(table: str, value: Typed, alias: str) -> tuple[str, Typed]:
    """The table with a column for a formula, which each measure would otherwise work out anew."""
    if "(" not in value.sql:
        return table, value
    return f"(SELECT *, {value.sql} AS {alias} FROM {table} r)", replace(value, sql=alias)


def _with_lookup(table: str, code: str, pairs: str, number: int) -> str:
    """The grouping shows that no code repeats, so a query that reads no route drops the join."""
    lookup = f"SELECT __code, min(__tidy) AS __tidy FROM {pairs} pairs GROUP BY __code"
    return (
        f"(SELECT r.*, __tidy AS __tidy{number} FROM {table} r"
        f" LEFT JOIN ({lookup}) codes ON r.{code} = __code)"
    )


def _generalised(
    dialect: Dialect, name: str, column: Typed, groups: Mapping[str, list[str]]
) -> Typed:
    if column.kind != "text":
        raise SegmentryError("generalising_non_text", name=name)
    branches = [
        (
            f"{dialect.lower(column.sql)} IN ({', '.join(dialect.text(lowered(v)) for v in fine)})",
            dialect.text(coarse),
        )
        for coarse, fine in groups.items()
        if fine
    ]
    return Typed(case(branches, column.sql), "text")


def first_request(study: Study) -> Request:
    """What to read for a fit."""
    is_table = study.records == "table"
    described = {name: Feature() for name in study.describe if name not in study.features}
    return Request(
        study.roles,
        frozenset(name for name, role in study.roles.items() if not role.optional),
        extras={} if is_table else dict.fromkeys(_other_columns(study, study.features | described)),
        everything=is_table,
        numbers="real" if is_table else "number",
        numbered=is_table,
        distinct=study.deduplicate,
        mentioned=frozenset(map(simplified, _names_used(study, study.features | described))),
        optional_columns={} if is_table else {n + ASIDE: None for n in sorted(_own_names(study))},
    )


def later_request(study: Study, columns: Mapping[str, Column]) -> Request:
    """What to read for a frozen model: what the fit read, in the same kinds."""
    inputs = {n for role in study.roles.values() if role.formula for n in parse(role.formula).names}
    # Later records may go without a feature that only describes the segments.
    wanted = {simplified(name) for name in _other_columns(study, study.own_features)}
    wanted |= {simplified(name + ASIDE) for name in parse(study.where or "true").names}
    others = {name: c.kind for name, c in columns.items() if name not in study.roles}
    is_table = study.records == "table"
    needed = {n for n, r in study.roles.items() if n in columns.keys() - inputs or not r.optional}
    # Later records may have these though the first had none, and the other way round.
    loose = {n for n in PURCHASE_ROLES if n in study.roles and study.roles[n].optional}
    spare = loose - ({"discount"} if "amount" not in columns else set())
    return Request(
        {n: r for n, r in study.roles.items() if n in {*needed, *inputs, *loose, "customer"}},
        frozenset(needed - spare - {"label"} - ({"customer"} if is_table else set())),
        hints={name: c.header for name, c in columns.items() if name in study.roles},
        extras={name: kind for name, kind in others.items() if simplified(name) in wanted},
        optional_columns={
            name: kind for name, kind in others.items() if simplified(name) not in wanted
        },
        joined={name: c.join for name, c in columns.items() if c.join},
        numbers="real" if is_table else "number",
        numbered=is_table,
        distinct=study.deduplicate,
    )


def _other_columns(study: Study, features: Mapping[str, Feature]) -> list[str]:
    """Names that the study uses and does not define: they must be columns of the input."""
    known = set(map(simplified, _defined(study)))
    names = [name for name in _names_used(study, features) if simplified(name) not in known]
    # Only a measure knows a record's age, so in a condition it is the user's column.
    names += [n for n in parse(study.where or "true").names if simplified(n) in TIME_NAMES]
    return list({simplified(name): name for name in names}.values())


def _defined(study: Study) -> list[str]:
    names = [*study.roles, *study.derive, *study.lists, *(n for s in study.sides for n in s)]
    names += [name for words in study.words.values() for name in words.of]
    return [*names, *(TIME_NAMES if study.records == "ledger" else ())]


def _own_names(study: Study) -> set[str]:
    """Those of the study's own names that its user may mean as a column."""
    built_in = [*_defined(study), *study.features, *study.scores, *study.tags]
    asked = {*study.describe, *filter(None, [study.mix])} - {"label", *study.keys}
    clashing = set(map(simplified, built_in)) & set(map(simplified, asked))
    in_condition = set(map(simplified, parse(study.where or "true").names))
    return clashing | in_condition.intersection(PURCHASE_ROLES, study.roles)


def _names_used(study: Study, features: Mapping[str, Feature]) -> list[str]:
    named = [name for source in _expressions(study, features) for name in parse(source).names]
    named += [name for name, f in features.items() if not (f.measure or f.formula or f.of)]
    named += [*study.keys, *study.generalise, *filter(None, [study.mix, study.mix_by])]
    if study.records == "table":
        formulas = {name: f.formula for name, f in features.items() if f.formula}
        sources = [*formulas.values(), *(rule.keep for rule in study.filters.values())]
        named += [n for source in sources for n in parse(source).names if n not in formulas]
    return named


def _expressions(study: Study, features: Mapping[str, Feature]) -> Iterator[str]:
    yield from filter(None, [study.where, study.revenue, study.members])
    yield from (role.tidy for role in study.roles.values() if role.tidy)
    for sources in [*study.derive.values(), *(side.values() for side in study.sides)]:
        yield from sources
    yield from (s for words in study.words.values() for of in words.of.values() for s in of)
    for feature in features.values():
        yield from filter(None, [*feature.of, feature.where])
