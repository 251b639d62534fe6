"""From an open input to its records and their meaning, or else to all the open questions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal

from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.meaning.cleaning import clean
from segmentry.meaning.columns import choose_columns
from segmentry.meaning.conditions import check_condition
from segmentry.meaning.decisions import PURCHASE_ROLES, Meaning, checked_answers
from segmentry.meaning.empty_cells import decide_fills
from segmentry.meaning.ids import decide_nobody, decide_spellings
from segmentry.meaning.inquiry import Inquiry
from segmentry.meaning.matching import Matching
from segmentry.meaning.money import decide_cents, decide_currency, decide_discount, decide_sign
from segmentry.meaning.overlaps import without_overlap
from segmentry.meaning.requests import final_request
from segmentry.meaning.sentinels import decide_missing
from segmentry.meaning.statuses import decide_statuses
from segmentry.meaning.stray_dates import decide_days
from segmentry.meaning.totals import decide_totals
from segmentry.meaning.unknown_words import check_words
from segmentry.questions import Question, ask
from segmentry.reading import ReadOptions, Records, Request
from segmentry.reading.previewed_input import Input
from segmentry.study import Study

SAMPLE_ROWS = 100_000


@dataclass(frozen=True)
class Understood:
    records: Records
    """With a note for each thing that was settled."""
    meaning: Meaning
    days: tuple[int, int] | None
    """The first and last day of the records, without strays."""
    has_strays: bool
    dated_rows: int
    deductions: Mapping[str, Decimal]
    """By reason, money that was read and that is in no row's amount."""


@dataclass(frozen=True)
class ColumnPlan:
    """What to read."""

    matching: Matching
    request: Request
    options: ReadOptions
    known: Meaning
    """An earlier run's decisions, and every answer."""
    as_read: bool
    """Ids and amounts are to stay as they are."""
    questions: tuple[Question, ...]


def understand(
    source: Input, study: Study, request: Request, options: ReadOptions, earlier: Meaning | None
) -> Understood:
    """`earlier` is a model's meaning, or an empty one for a new fit.

    A model from before there were meanings has None, and its ids and amounts stay as they are.
    """
    plan = plan_reading(source, study, request, options, earlier)
    if plan.questions:
        ask(questions_in(source.head(), plan))
    understood, questions = _read(source, plan)
    ask(questions)
    return replace(understood, records=source.for_study(understood.records))


def plan_reading(
    source: Input, study: Study, request: Request, options: ReadOptions, earlier: Meaning | None
) -> ColumnPlan:
    """Choose the columns from a sample of rows. Where that is open, the likeliest is taken."""
    options = with_answers(options, earlier)
    known = (earlier or Meaning()).but(answers=options.remembered)
    matching = choose_columns(study, request, source.preview, options.columns, known)
    if source.opened and earlier:  # the cluster's rows have no order
        decide_fills(matching, known.answers.get("empty_cells"))
    request, columns, unplaced = final_request(matching)
    questions = (*matching.questions, *unplaced)
    return ColumnPlan(
        matching, request, replace(options, columns=columns), known, not earlier, questions
    )


def with_answers(options: ReadOptions, earlier: Meaning | None) -> ReadOptions:
    """The options with a model's answers, where they give no other."""
    remembered = earlier.answers if earlier else {}
    return replace(options, answers={**remembered, **checked_answers(options.answers)})


def questions_in(head: Input, plan: ColumnPlan) -> tuple[Question, ...]:
    """The plan's questions, and those that the first rows raise once its columns are read."""
    columns = dict(plan.options.columns)
    for question in (q for q in plan.questions if q.code == "role_not_found"):
        named = (choice.keywords["columns"] for choice in question.choices)
        columns |= next((n for n in named if not set(n.values()) & set(columns.values())), {})
    guessed = replace(plan, options=replace(plan.options, columns=columns))
    try:
        _, later = _read(head, guessed)
    except SegmentryError as error:
        if not (plan.questions or error.questions):
            raise
        later = () if plan.questions else error.questions
    if columns != plan.options.columns:
        # The values of a column that was only guessed may not be what its role needs.
        later = tuple(q for q in later if not any("skip_bad_rows" in c.keywords for c in q.choices))
    return (*plan.questions, *later)


def _read(source: Input, plan: ColumnPlan) -> tuple[Understood, tuple[Question, ...]]:
    matching, meaning = plan.matching, plan.known
    study = matching.study
    read = source.with_fills(matching.fills).read(plan.request, plan.options)
    inquiry = Inquiry(source.engine, study, read, meaning, matching.export, notes=[*matching.notes])
    if study.records == "ledger" and not plan.as_read:
        inquiry.in_cents = decide_cents(inquiry, matching)
    inquiry.records, copied = without_overlap(inquiry, list(matching.statuses_as_read))
    days, has_strays, rows = None, False, {}
    if study.records == "table":
        meaning = meaning if plan.as_read else meaning.but(missing=decide_missing(inquiry))
    elif rows := _rows_by_day(inquiry):
        days = decide_days(inquiry, source.session.local, rows)
        has_strays = days != (min(rows), max(rows))
        meaning = meaning if plan.as_read else _decide_sales(inquiry, matching, rows)
    check_condition(inquiry)
    check_words(inquiry)
    questions = (*read.questions, *inquiry.questions)
    deductions = {"overlap": copied, **({} if questions else _deductions(inquiry, meaning))}
    records = replace(inquiry.records, notes=(*read.notes, *inquiry.notes))
    return Understood(records, meaning, days, has_strays, sum(rows.values()), deductions), questions


def _rows_by_day(inquiry: Inquiry) -> dict[int, int]:
    date = inquiry.records.columns.get("date")
    if date is None or date.kind != "date":
        return {}
    day = inquiry.column("date")
    return dict(
        inquiry.engine.rows(
            f"SELECT {day}, count(*) FROM {inquiry.records.table}"
            f" WHERE {day} IS NOT NULL GROUP BY {day}"
        )
    )


def _decide_sales(inquiry: Inquiry, matching: Matching, rows: Mapping[int, int]) -> Meaning:
    """The checks that need whole orders or customers' shares look at a sample of days."""
    step = sum(rows.values()) // SAMPLE_ROWS + 1
    step += step % 7 == 0  # or it would be one day of the week
    busiest = max(sorted(rows), key=rows.__getitem__)
    inquiry.sampled = f"({inquiry.column('date')} - {busiest}) % {step} = 0"
    sample = inquiry.of_sample(sum(n for day, n in rows.items() if (day - busiest) % step == 0))
    left_out = [r for r in PURCHASE_ROLES if matching.roles.get(r, True) is None]
    left_out = [role for role in left_out if not inquiry.column(role)]  # a joined table may have it
    kinds = matching.statuses_as_read
    if inquiry.column("status"):
        kinds.setdefault("status", "state")
    nobody = decide_nobody(inquiry, sample)
    currency, rates = decide_currency(inquiry)
    discount = matching.request.roles.get("discount")
    meaning = Meaning(
        answers=inquiry.earlier.answers,
        left_out=left_out,
        statuses={} if "status" in left_out else decide_statuses(inquiry, kinds, matching.shown),
        nobody=nobody,
        same_ids=decide_spellings(sample, nobody.get("customer", []), is_whole=step == 1),
        per_order=decide_totals(inquiry, sample, nobody.get("order", [])),
        discount=decide_discount(inquiry, bool(discount and discount.kind == "discount")),
        in_cents=inquiry.in_cents,
        refund_is_quantity=inquiry.counts_returns,
        negated=decide_sign(sample),
        currency=currency,
        rates=rates,
    )
    sample.engine.drop(sample.records.table)
    if inquiry.column("refund"):
        inquiry.notes.append(
            t("{column} is taken off what was spent.", column=inquiry.header("refund"))
        )
    counts_orders = any(f.of == ["order", "date"] for f in inquiry.study.features.values())
    if counts_orders and not inquiry.column("order"):
        inquiry.notes.append(
            t("There is no order column, so each day with a purchase counts as one.")
        )
    return meaning


def _deductions(inquiry: Inquiry, meaning: Meaning) -> dict[str, Decimal]:
    records = inquiry.records
    cleaned = clean(inquiry.study, records.table, records.columns, meaning, inquiry.engine.dialect)
    if not cleaned.deductions:
        return {}
    sums = ", ".join(f"sum({sql})" for sql in cleaned.deductions.values())
    (totals,) = inquiry.engine.rows(f"SELECT {sums} FROM {cleaned.table} c")
    return {why: Decimal(total or 0) for why, total in zip(cleaned.deductions, totals, strict=True)}
