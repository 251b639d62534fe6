"""The SQL that applies a `Meaning` to typed records, for `fit`, `score`, `track` and `sql`."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

from segmentry.meaning.decisions import MONEY_ROLES, NOT_SALES, Effect, Meaning, Status, StatusKind
from segmentry.meaning.money_sql import decimal, discounted, from_cents, share_of, wide
from segmentry.meaning.vocabulary import currency_codes, pattern_of, plain_sql
from segmentry.reading import Column
from segmentry.sql.casts import NO
from segmentry.sql.dialect import Dialect, Typed, case, double, fixed_point, real
from segmentry.sql.expressions import Scope
from segmentry.sql.parsing import parse
from segmentry.study import Study

NO_CURRENCY = ("", "NA", "N/A", "NAN", "NULL", "NONE", "UNKNOWN")
"""A row with such a currency is in the main one."""
_AS_READ = ("sale", "signed")
_UNDOING: list[tuple[str, Effect]] = [
    ("cancelled", "cancelled"),
    ("failed", "failed"),
    ("unpaid", "unpaid"),
]
_STATE: list[tuple[str, Effect]] = [("stands", "sale"), ("refunded", "refunded")]
STATUS_RULES: dict[StatusKind, list[tuple[str, Effect]]] = {
    "state": [*_STATE, *_UNDOING, ("refund", "refunded")],
    "payment": [*_STATE, *_UNDOING, ("refund", "refunded"), ("pending", "unpaid")],
    "type": [
        ("refund", "refund"),
        ("credit_note", "refund"),
        ("stands", "sale"),
        ("refunded", "refund"),
        *_UNDOING,
        ("browsing", "dropped"),
        ("balance", "dropped"),
    ],
    "refunds": [*_STATE, ("granted", "refunded")],
    "confirmation": [("refused", "dropped"), *_UNDOING],
    "cancelled_flag": [("granted", "cancelled")],
    "refunded_flag": [("granted", "refunded")],
}
"""By kind of column, lists of words and what they make of a row. The first that fits holds."""


@dataclass(frozen=True)
class Cleaned:
    table: str
    """The records with more columns. No row is taken out."""
    columns: Mapping[str, Typed]
    """By name, where the cleaned value replaces the one that was read."""
    set_aside: Mapping[str, str]
    """Each reason to leave a row out, with the SQL that is true when it applies."""
    deductions: Mapping[str, str]
    """By reason, the money that was read in a row and is not counted."""


def clean(
    study: Study,
    table: str,
    columns: Mapping[str, Column],
    meaning: Meaning,
    dialect: Dialect,
    for_any_records: bool = False,
) -> Cleaned:
    """`for_any_records` also provides for words that no check has seen, as exported SQL must."""
    steps = _Steps(study, table, columns, meaning, dialect, for_any_records)
    steps.clean_ids()
    steps.blank_missing()
    steps.divide_cents()
    if meaning.per_order and "amount" in columns:
        steps.share_totals()
    if amount_sql(study, columns, dialect):
        steps.take_discount()
        steps.value_returns()
    steps.apply_statuses()
    if amount_sql(study, columns, dialect):
        steps.value_amounts()
    steps.convert()
    return Cleaned(steps.table, steps.changed, steps.set_aside, steps.deductions)


def exported_columns(columns: dict[str, Column], meaning: Meaning | None) -> dict[str, Column]:
    """A database's amounts carry no sign of their currency, so it needs no such column."""
    headers = [column.header for column in columns.values()]
    is_sign = "currency" in columns and headers.count(columns["currency"].header) > 1
    is_needed = not is_sign or (meaning and "currency" in meaning.answers)
    return {name: column for name, column in columns.items() if name != "currency" or is_needed}


def amount_sql(
    study: Study, columns: Mapping[str, Column], dialect: Dialect, in_cents: Collection[str] = ()
) -> str | None:
    """A row's amount in whole units of money, from its column or from the role's formula."""
    role = study.roles.get("amount")
    if role is None or role.kind != "number":
        return None
    scope = stored_scope(study, columns, dialect)
    source = "amount" if "amount" in columns else role.formula
    if not source or not scope.knows(source):
        return None
    amount = scope.value(source).sql
    return from_cents(amount) if set(parse(source).names) & set(in_cents) else amount


def stored_scope(study: Study, columns: Mapping[str, Column], dialect: Dialect) -> Scope:
    stored = {name: Typed(dialect.name(name), column.kind) for name, column in columns.items()}
    return Scope(dialect, stored, study.lists)


def status_sql(dialect: Dialect, column: str, kind: StatusKind) -> str:
    """A status's value. A flag is "yes" where it holds a yes, a date or any such mark."""
    if not kind.endswith("flag"):
        return column
    blank = f"{NO}|0+([.]0+)?|0000-00-00.*|not .*|na[nt]?|none|{pattern_of('ids', 'nobody')}"
    return f"CASE WHEN NOT {dialect.matches(column, blank)} THEN 'yes' END"


def currency_sql(dialect: Dialect, column: str) -> str:
    """A currency as a cell spells it, alone or beside an amount. Empty if it names none."""
    return dialect.first_group(f"upper({column})", "^[-+( 0-9.,'万萬亿億]*(.*?)[-+() 0-9.,']*$")


def customer_sql(dialect: Dialect, text: str, meaning: Meaning) -> str:
    """An id in the one spelling that the results use."""
    if "marks" in meaning.same_ids:
        text = without_marks(dialect, text)
    if "zeros" in meaning.same_ids:
        text = dialect.first_group(text, "^0+([0-9]+)$")
    if {"case", "email_case"} & set(meaning.same_ids):
        text = email_or(dialect, text, dialect.upper(text) if "case" in meaning.same_ids else text)
    return text


def without_marks(dialect: Dialect, text: str) -> str:
    """Just the digits of '123, 1,234 or a telephone number. A name loses its needless spaces."""
    is_number = dialect.matches(text, "['`][0-9]+|[0-9]{1,3}(,[0-9]{3})+|[+(0-9][0-9 ()-]{8,}")
    national, marks = dialect.first_group(text, "^[+](?:86|1)(.*)$"), dialect.text("'`+,()- ")
    spaced = f"replace(replace({text}, '  ', ' '), '  ', ' ')"
    forms = [
        (is_number, f"translate({national}, {marks}, '')"),
        (dialect.matches(text, "[一-鿿].*"), f"translate({text}, '（） \u3000', '()')"),
    ]
    return case(forms, spaced)


def email_or(dialect: Dialect, text: str, other: str | None = None) -> str:
    """An e-mail address in lower case. Any other id is `other`, or else stays as it is."""
    return case([(f"contains({text}, '@')", dialect.lower(text))], other or text)


class _Steps:
    """Each step wraps the table in a query that adds columns, and only if it has work to do."""

    def __init__(
        self,
        study: Study,
        table: str,
        columns: Mapping[str, Column],
        meaning: Meaning,
        dialect: Dialect,
        for_any_records: bool,
    ) -> None:
        self.table, self.meaning, self.dialect = table, meaning, dialect
        self.for_any_records = for_any_records
        self.now = {name: dialect.name(name) for name in columns}
        self.kinds = {name: column.kind for name, column in columns.items()}
        self.has_total = "amount" in columns
        if amount := amount_sql(study, columns, dialect, meaning.in_cents):
            self.now["amount"], self.kinds["amount"] = amount, "number"
        self.statuses = {n: status for n, status in meaning.statuses.items() if n in columns}
        self.changed: dict[str, Typed] = {}
        self.set_aside: dict[str, str] = {}
        self.deductions: dict[str, str] = {}
        self.added = 0

    def add(self, step: str, values: Mapping[str, str]) -> None:
        aliases = {name: f"__{step}{self.added + i}" for i, name in enumerate(values)}
        self.added += len(values)
        if values:
            listed = ",\n  ".join(f"{sql} AS {aliases[name]}" for name, sql in values.items())
            self.table = f"(SELECT *,\n  {listed}\nFROM {self.table} before_{step})"
        self.now |= aliases
        self.changed |= {n: Typed(a, self.kinds[n]) for n, a in aliases.items() if n in self.kinds}

    def among(self, value: str, texts: list[str]) -> str:
        return f"{value} IN ({', '.join(map(self.dialect.text, texts))})" if texts else "FALSE"

    def clean_ids(self) -> None:
        ids = {}
        for role in self.now.keys() & {"customer", "order"}:
            stored, nobody = self.now[role], self.meaning.nobody.get(role, [])
            tests = [self.among(stored, nobody)] if nobody else []
            if self.for_any_records and role in self.meaning.nobody:
                answers = self.meaning.answers.items()
                kept = [key[3:].lower() for key, a in answers if a == "customer"]
                is_word = self.dialect.matches(plain_sql(stored), pattern_of("ids", "nobody"))
                tests.append(f"({is_word} AND NOT {self.among(f'lower({stored})', kept)})")
            value = (
                customer_sql(self.dialect, stored, self.meaning) if role == "customer" else stored
            )
            if role == "customer" and tests:
                self.set_aside["placeholder"] = f"coalesce({' OR '.join(tests)}, FALSE)"
            elif tests:
                value = case([(" OR ".join(tests), "NULL")], value)
            if value != stored:
                ids[role] = value
        self.add("id", dict(sorted(ids.items())))

    def blank_missing(self) -> None:
        self.add(
            "known",
            {
                name: case(
                    ((f"{self.now[name]} = {real(c)}", "NULL") for c in codes), self.now[name]
                )
                for name, codes in self.meaning.missing.items()
                if self.kinds.get(name) in ("number", "real")
            },
        )

    def divide_cents(self) -> None:
        now, roles = self.now, [role for role in self.meaning.in_cents if role in self.now]
        values = {role: from_cents(now[role]) for role in roles}
        if roles and "amount" in now:
            values["amount"] = now["amount"]  # `amount_sql` has divided it
        self.add("units", values)

    def share_totals(self) -> None:
        """Count an order's total once, and share it among the lines by what each one cost."""
        now, per_order = self.now, self.meaning.per_order
        keys = [now[role] for role in ("customer", "date", "order") if role in now]
        repeated = per_order.get("amount") == "repeated"
        lines = f"PARTITION BY {', '.join([*keys, now['amount']] if repeated else keys)}"
        # Lines that tie are alike in every column, so their order doesn't matter.
        ordered = (
            f"{lines} ORDER BY {', '.join(f'{now[n]} NULLS LAST' for n in sorted(self.kinds))}"
        )
        cost = "1"
        if "quantity" in now and "price" in now:
            product = fixed_point(f"abs({double(now['quantity'])} * {double(now['price'])})", 1e4)
            cost = f"coalesce({product}, 0) + 1"
        shared = {
            n: "max" if how == "repeated" else "sum" for n, how in per_order.items() if n in now
        }
        filled = [] if repeated else [n for n in [*self.statuses, "currency"] if n in now]
        self.add(
            "order",
            {
                "__cost": cost,
                "__so_far": f"sum({cost}) OVER ({ordered} ROWS UNBOUNDED PRECEDING)",
                "__all": f"sum({cost}) OVER ({lines})",
                **{f"__{n}": f"{total}({now[n]}) OVER ({lines})" for n, total in shared.items()},
                **{n: f"coalesce({now[n]}, max({now[n]}) OVER ({lines}))" for n in filled},
            },
        )

        def upto(total: str, cost: str) -> str:
            return share_of(total, cost, now["__all"])

        before, read = f"({now['__so_far']} - {now['__cost']})", now["amount"]
        alone = [f"{now['order']} IS NULL"] if "order" in now else []
        shares = {
            n: decimal(f"{upto(now[f'__{n}'], now['__so_far'])} - {upto(now[f'__{n}'], before)}")
            for n in shared
        }
        self.add("line", {n: case(((a, now[n]) for a in alone), s) for n, s in shares.items()})
        if repeated:
            self.deductions["repeated_total"] = f"({read} - {now['amount']})"

    def take_discount(self) -> None:
        now, unit = self.now, self.meaning.discount
        if unit and "discount" in now and not self.has_total:
            self.add("net", {"amount": discounted(now["amount"], f"abs({now['discount']})", unit)})

    def value_returns(self) -> None:
        """Items that came back are worth their share of the line, or else their price."""
        now = self.now
        if self.meaning.refund_is_quantity and {"refund", "quantity"} <= now.keys():
            back, sold = f"abs({now['refund']})", now["quantity"]
            priced = share_of(now["price"], back, "1") if "price" in now else "NULL"
            refund = case([(f"{sold} > 0", share_of(now["amount"], back, sold))], priced)
            self.add("returned", {"refund": refund})

    def apply_statuses(self) -> None:
        effects = [self._effect(self.now[name], status) for name, status in self.statuses.items()]
        effects = [effect for effect in effects if effect != "NULL"]
        if not effects:
            return
        # Any column may leave a row out, so that comes before making a refund of it.
        undone = [f"nullif({effect}, 'refund')" for effect in effects] if len(effects) > 1 else []
        effect = f"coalesce({', '.join([*undone, *effects])})" if undone else effects[0]
        if "refund" in self.now and "amount" in self.now:
            in_part = f"abs({self.now['refund']}) BETWEEN 0.005 AND {self.now['amount']} - 0.005"
            effect = case([(in_part, f"nullif({effect}, 'refunded')")], effect)
        self.add("status", {"__effect": effect})
        seen = {e for status in self.statuses.values() for e in status.effects.values()}
        self.set_aside |= {
            f"status_{name}": f"coalesce({self.now['__effect']} = '{name}', FALSE)"
            for name in NOT_SALES
            if name in seen or self.for_any_records
        }

    def _effect(self, column: str, status: Status) -> str:
        """NULL for a sale."""
        value = status_sql(self.dialect, column, status.kind)
        branches = [
            (self.among(value, [v for v, e in status.effects.items() if e == effect]), effect)
            for effect in dict.fromkeys(status.effects.values())
            if effect not in _AS_READ or self.for_any_records
        ]
        if self.for_any_records:
            branches += [
                (self.dialect.finds.format(plain_sql(value), self.dialect.text(words)), effect)
                for topic, effect in STATUS_RULES[status.kind]
                for words in [pattern_of("statuses", topic)]
            ]
        return case(((test, "NULL" if e in _AS_READ else f"'{e}'") for test, e in branches), "NULL")

    def value_amounts(self) -> None:
        """Give sales and refunds their signs."""
        now, meaning = self.now, self.meaning
        amount = now["amount"]
        if meaning.negated:
            amount = f"(- {amount})"
        effect = now.get("__effect")
        if effect:
            amount = case([(f"{effect} = 'refund'", f"- abs({amount})")], amount)
        values = {}
        if "refund" in now:
            # Where a status or a sign has given the money back, the refund is not taken again.
            counted = " OR ".join([f"{amount} < 0", *([f"{effect} IS NOT NULL"] if effect else [])])
            values["refund"] = case([(counted, "0")], f"coalesce(abs({now['refund']}), 0)")
            amount = f"coalesce({amount}, CASE WHEN {now['refund']} <> 0 THEN 0 END)"
        self.add("sale", values | ({"amount": amount} if amount != now["amount"] else {}))
        if "refund" in now:
            self.deductions["refund"] = now["refund"]

    def convert(self) -> None:
        meaning, text = self.meaning, self.dialect.text
        is_answered = "currency" in meaning.answers
        if "currency" not in self.now or not meaning.currency:
            return
        if not is_answered and not self.for_any_records:
            return
        self.add("spelt", {"__currency": currency_sql(self.dialect, self.now["currency"])})
        code = f"coalesce({self.now['__currency']}, '')"
        rates = {**meaning.rates, meaning.currency: 1.0}
        rates |= {word: rates[c] for word, c in currency_codes().items() if c in rates}
        rates |= dict.fromkeys(NO_CURRENCY, 1.0)
        known = " ".join(f"WHEN {text(c)} THEN {Decimal(str(r)):.9f}" for c, r in rates.items())
        # Without an answer, a second currency stops an exported query.
        otherwise = "0" if is_answered else self.dialect.fail.format(text("A second currency"))
        self.add(
            "rate", {"__rate": f"CAST(CASE {code} {known} ELSE {otherwise} END AS DECIMAL(18, 9))"}
        )
        rate = self.now["__rate"]
        self.set_aside["other_currency"] = f"{rate} = 0"
        priced = [n for n in MONEY_ROLES if self.kinds.get(n) == "number"]
        self.add("converted", {n: decimal(f"{wide(self.now[n])} * {rate}") for n in priced})
        self.deductions = {why: f"{wide(sql)} * {rate}" for why, sql in self.deductions.items()}
