"""What the checks on the records share: the evidence, the answers so far, and what they found."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from segmentry.engines.protocol import MOST_FETCHED, Engine
from segmentry.meaning.cleaning import amount_sql
from segmentry.meaning.decisions import Meaning
from segmentry.meaning.vocabulary import Export, header_says
from segmentry.questions import Choice, Question
from segmentry.reading import Records
from segmentry.study import Study


@dataclass
class Inquiry:
    engine: Engine
    study: Study
    records: Records
    earlier: Meaning
    """The model's decisions, with the answers of this run added."""
    export: Export | None
    sampled: str = "TRUE"
    """A condition for the records of some days, or for all of them if they are few."""
    in_cents: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)

    @property
    def amount(self) -> str | None:
        """The amount as it was read, but not in cents."""
        return amount_sql(self.study, self.records.columns, self.engine.dialect, self.in_cents)

    def of_sample(self, rows: int) -> "Inquiry":
        """The same inquiry into the sampled records, which are so many, and leave a cluster."""
        engine, sql = self.engine, f"SELECT * FROM {self.records.table} WHERE {self.sampled}"
        if rows > MOST_FETCHED:
            return replace(self, records=replace(self.records, table=engine.table(sql)))
        fetched = replace(self.records, table=engine.fetch(sql))
        return replace(self, engine=engine.local, records=fetched)

    @property
    def at_stake(self) -> str:
        """The money of a row, to show in a question."""
        return self.amount or self.column("price") or "0"

    @property
    def counts_returns(self) -> bool:
        """Whether the refund column holds items, and not money."""
        return header_says(self.header("refund"), "returned_quantity")

    def column(self, name: str) -> str | None:
        return self.engine.dialect.name(name) if name in self.records.columns else None

    def header(self, name: str) -> str:
        return self.records.columns[name].header if name in self.records.columns else name

    def answer(self, key: str) -> str | None:
        """A value's case doesn't matter in a key such as `status.Pending`."""
        answers = self.earlier.answers
        return answers.get(key) or {k.lower(): v for k, v in answers.items()}.get(key.lower())

    def ask(self, code: str, choices: list[Choice], **evidence: Any) -> None:
        self.questions.append(Question(code, evidence, tuple(choices)))


def answering(code: str, answers: Mapping[str, str], **values: Any) -> Choice:
    """A choice that is made with `--answer`."""
    return Choice(code, {"answers": dict(answers)}, values)


def money(total: Decimal | float | None) -> float:
    return round(float(total or 0), 2)
