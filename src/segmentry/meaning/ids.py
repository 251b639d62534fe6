"""Ids that stand for nobody, and customers whose id is spelt in two ways."""

import re

from segmentry.language import listing, t
from segmentry.meaning.cleaning import without_marks
from segmentry.meaning.decisions import Difference
from segmentry.meaning.inquiry import Inquiry, answering, money
from segmentry.meaning.vocabulary import id_is, pattern_of, plain_sql

_TWINS: dict[Difference, str] = {
    "case": "ids_differ_in_case",
    "zeros": "ids_differ_in_zeros",
    "marks": "ids_differ_in_marks",
}
"""The question about each difference that may tell two customers apart."""
_LARGEST = 20
"""How many of the ids with the most rows are looked at."""


def decide_nobody(inquiry: Inquiry, sample: Inquiry) -> dict[str, list[str]]:
    nobody = {}
    for role, find in (("customer", _no_customers), ("order", _no_orders)):
        if column := sample.column(role):
            found = find(inquiry, sample, column)
            kept = [i for i in inquiry.earlier.nobody.get(role, []) if not _is_kept(inquiry, i)]
            nobody[role] = sorted({*kept, *found})
    return nobody


def _no_customers(inquiry: Inquiry, sample: Inquiry, column: str) -> list[str]:
    dialect = sample.engine.dialect
    is_word = dialect.matches(plain_sql("id"), pattern_of("ids", "nobody"))
    counted = (
        f"SELECT {column} AS id, count(*) AS n"
        f" FROM {sample.records.table} s WHERE {column} IS NOT NULL GROUP BY {column}"
    )
    has_digit = dialect.finds.format("id", "'[0-9@]'")
    largest = sample.engine.rows(
        f"SELECT id, n, {is_word} AS is_word, sum(n) OVER (), count(*) OVER (),"
        f" count(CASE WHEN {has_digit} THEN 1 END) OVER (),"
        " count(CASE WHEN id IN ('1', '2', '3') THEN 1 END) OVER ()"
        f" FROM ({counted}) c ORDER BY is_word DESC, n DESC, id LIMIT {10 * _LARGEST}"
    )
    found = [row[0] for row in largest if row[2] and not _is_kept(inquiry, row[0])]
    others = [row for row in largest if not row[2]][:_LARGEST]
    ordinary = [row for row in others if not id_is(row[0], "perhaps_nobody")]
    for name, rows, _, all_rows, ids, numbered, first_numbers in others:
        rivals = [row for row in ordinary if row[0] != name]
        is_outsized = bool(rivals) and rows >= 10 and rows > 2 * rivals[0][1]
        is_word_among_codes = numbered >= 0.9 * ids and not re.search(r"[0-9@]", name)
        if inquiry.answer(f"id.{name}") or name in inquiry.earlier.nobody.get("customer", []):
            continue
        if inquiry.export and name == inquiry.export.guest:
            found.append(name)
        elif id_is(name, "perhaps_nobody") and is_outsized:
            # Where customers are numbered from 0, the first may well be the largest.
            is_numbered = bool(re.fullmatch(r"[A-Za-z]*[-_ ]?0+", name)) and (
                first_numbers or not name.isdecimal()
            )
            if not is_numbered:
                found.append(name)
            elif rows > 0.05 * all_rows and not re.fullmatch(r"\D*0*[12]", rivals[0][0]):
                _ask_nobody(inquiry, name)
        elif is_word_among_codes and is_outsized and rows > 0.02 * all_rows:
            _ask_nobody(inquiry, name)
    answers = inquiry.earlier.answers.items()
    answered = {key[3:].lower(): key[3:] for key, answer in answers if answer == "nobody"}
    found += [*answered.values(), *(row[0] for row in others if row[0].lower() in answered)]
    if seen := [row[0] for row in largest if row[0] in found]:
        inquiry.notes.append(
            t(
                "These ids stand for no customer, so their rows are left out: {ids}.",
                ids=listing(seen, 8),
            )
        )
    return found


def _ask_nobody(inquiry: Inquiry, name: str) -> None:
    has = f"{inquiry.column('customer')} = {inquiry.engine.dialect.text(name)}"
    ((rows, total, all_rows),) = inquiry.engine.rows(
        f"SELECT count(CASE WHEN {has} THEN 1 END), sum(CASE WHEN {has} THEN {inquiry.amount or 0}"
        f" END), count(*) FROM {inquiry.records.table}"
    )
    choices = [
        answering("it_is_nobody", {f"id.{name}": "nobody"}),
        answering("it_is_a_customer", {f"id.{name}": "customer"}),
    ]
    inquiry.ask(
        "placeholder_or_customer",
        choices,
        column=inquiry.header("customer"),
        examples=[name],
        share=rows / all_rows,
        rows=rows,
        money=money(total),
    )


def _is_kept(inquiry: Inquiry, name: str) -> bool:
    return inquiry.answer(f"id.{name}") == "customer"


def _no_orders(inquiry: Inquiry, sample: Inquiry, column: str) -> list[str]:
    """A word for no id, or a 0 that several customers share."""
    dialect, customer = sample.engine.dialect, sample.column("customer") or "1"
    is_word, perhaps = (
        dialect.matches(plain_sql("id"), pattern_of("ids", topic))
        for topic in ("nobody", "perhaps_nobody")
    )
    found = sample.engine.rows(
        f"SELECT id FROM (SELECT {column} AS id, min({customer}) <> max({customer}) AS is_shared"
        f" FROM {sample.records.table} s GROUP BY {column}) o"
        f" WHERE {is_word} OR is_shared AND {perhaps} ORDER BY id LIMIT 50"
    )
    found = [row for row in found if not _starts_series(inquiry, row[0])]
    if found:
        inquiry.notes.append(
            t(
                "In {column}, {ids} is no order id. Such rows count as one purchase a day.",
                column=inquiry.header("order"),
                ids=listing((row[0] for row in found), 8),
            )
        )
    return [row[0] for row in found]


def _starts_series(inquiry: Inquiry, name: str) -> bool:
    """E000 is an order like any other where there is an E001."""
    if not re.fullmatch(r"[A-Za-z]+[-_ ]?0+", name):
        return False
    following = f"{inquiry.column('order')} = {inquiry.engine.dialect.text(name[:-1] + '1')}"
    return bool(
        inquiry.engine.rows(f"SELECT 1 FROM {inquiry.records.table} WHERE {following} LIMIT 1")
    )


def decide_spellings(inquiry: Inquiry, nobody: list[str], is_whole: bool) -> list[Difference]:
    """`is_whole` says that the inquiry's sample has every record."""
    if not (column := inquiry.column("customer")):
        return []
    dialect = inquiry.engine.dialect
    ids = f"SELECT DISTINCT {column} AS id FROM {inquiry.records.table} s"
    if nobody:
        ids += f" WHERE {column} NOT IN ({', '.join(map(dialect.text, nobody))})"
    key = dialect.first_group(dialect.lower(without_marks(dialect, "id")), "^0+([0-9]+)$")
    kind = (
        "CASE WHEN contains(one, '@') THEN 'email_case'"
        f" WHEN {without_marks(dialect, 'one')} = {without_marks(dialect, 'other')} THEN 'marks'"
        f" WHEN {dialect.matches('one', '[0-9]+')} THEN 'zeros' ELSE 'case' END"
    )
    # In a sample, an address with capitals may well have its other spelling elsewhere.
    has_capitals = "FALSE" if is_whole else "contains(one, '@') AND one <> lower(one)"
    groups = (
        "SELECT min(id) AS one, max(id) AS other, count(*) OVER () AS ids"
        f" FROM ({ids}) i GROUP BY {key}"
    )
    pairs = inquiry.engine.rows(
        "SELECT kind, count(*), min(ids), min(one), min_by(other, one)"
        f" FROM (SELECT *, {kind} AS kind FROM ({groups}) g WHERE one <> other OR {has_capitals}) p"
        " GROUP BY kind ORDER BY kind"
    )
    same = {d for d in inquiry.earlier.same_ids if d not in _TWINS}
    same |= {d for d in _TWINS if inquiry.answer(f"id_{d}") == "same"}
    for difference, count, all_ids, one, other in pairs:
        if difference == "email_case" and inquiry.answer("id_case") != "different":
            same.add(difference)
            inquiry.notes.append(t("Capitals in e-mail addresses are ignored."))
        elif difference != "email_case" and not inquiry.answer(f"id_{difference}"):
            # Within one file, 007 is not 7, unless many ids have such a twin.
            is_common = count >= max(5, 0.05 * all_ids)
            if difference != "zeros" or inquiry.records.has_files or is_common:
                choices = [
                    answering("ids_are_the_same", {f"id_{difference}": "same"}),
                    answering("ids_are_different", {f"id_{difference}": "different"}),
                ]
                code, header = _TWINS[difference], inquiry.header("customer")
                inquiry.ask(code, choices, column=header, examples=[one, other], count=count)
    return sorted(same)
