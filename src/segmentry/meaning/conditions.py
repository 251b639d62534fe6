"""A `--where`: one that a choice proposes, and one that names a value that no row has."""

import ast

from segmentry.language import listing, t
from segmentry.meaning.cleaning import stored_scope
from segmentry.meaning.inquiry import Inquiry
from segmentry.reading.roles import ASIDE
from segmentry.sql.parsing import parse


def as_name(header: str) -> str:
    """A column as an expression names it."""
    return header if header.isidentifier() else f"`{header}`"


def keeping(where: str | None, name: str, test: str, *values: object) -> dict[str, str]:
    """Keywords of `fit` that add a test of a column, such as `!=`, to the condition so far."""
    tests = " and ".join(
        f"{as_name(name)} {test} {'null' if value is None else repr(value)}" for value in values
    )
    return {"where": f"({where}) and {tests}" if where else tests}


def check_condition(inquiry: Inquiry) -> None:
    """Say which of the condition's texts are in no row, and what the column has instead."""
    if not inquiry.study.where:
        return
    parsed, dialect = parse(inquiry.study.where), inquiry.engine.dialect
    scope = stored_scope(inquiry.study, inquiry.records.columns, dialect)
    for node in ast.walk(parsed.tree):
        if not isinstance(node, ast.Compare) or not isinstance(node.left, ast.Name):
            continue
        name = parsed.words.get(node.left.id, "")
        column = scope.find(name + ASIDE) or scope.find(name)
        is_equality = isinstance(node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn)
        role = inquiry.study.roles.get(name.lower())
        if not column or column.kind != "text" or not is_equality or (role and role.tidy):
            continue
        ids = [n.id for n in ast.walk(node.comparators[0]) if isinstance(n, ast.Name)]
        texts = [parsed.texts[i].strip() for i in ids if i in parsed.texts]
        if texts and name not in inquiry.study.generalise:
            _check_values(inquiry, name, column.sql, texts)


def _check_values(inquiry: Inquiry, name: str, column: str, texts: list[str]) -> None:
    literals = [f"lower({inquiry.engine.dialect.text(text)})" for text in texts]
    found = inquiry.engine.rows(
        f"SELECT v, lower(v) IN ({', '.join(literals)}) AS is_named FROM (SELECT {column} AS v,"
        f" count(*) AS n FROM {inquiry.records.table} WHERE {column} IS NOT NULL GROUP BY 1) c"
        f" ORDER BY is_named DESC, n DESC, v LIMIT {4 * len(texts) + 8}"
    )
    present = {value.lower() for value, is_named in found if is_named}
    if absent := [text for text in texts if text.lower() not in present]:
        note = t(
            "No row has {values} as its {column}, so that part of the condition does nothing.",
            values=listing(absent, 8),
            column=name,
        )
        # Ids stay out of a report, which may be passed on.
        if len(found) <= 8:
            note += t(" The values are: {values}.", values=listing(row[0] for row in found))
        inquiry.notes.append(note)
