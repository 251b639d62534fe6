"""Which columns to read from each source, and in what parser."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from segmentry.engines.duckdb import DuckDB
from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.questions import Choice, Question, ask
from segmentry.reading.conventions import (
    DISCOUNT_UNITS,
    MARK_NAMES,
    could_be_swapped,
    date_order,
    decimal_mark,
    discount_question,
    infer_kind,
    is_swapped,
    names_date,
)
from segmentry.reading.dates import order_of, strptime_format
from segmentry.reading.format_inference import DATES, WORDS, Formats, count_formats
from segmentry.reading.parsers import Parser, date_parser, discount_unit, number_parser, text_parser
from segmentry.reading.request import Column, ReadOptions, Request
from segmentry.reading.role_values import day_numbers_note, for_role, has_day_numbers
from segmentry.reading.roles import match
from segmentry.reading.source import Source, matches
from segmentry.reading.stored import text_of
from segmentry.sql.casts import is_date, is_number
from segmentry.sql.dialect import Kind, case
from segmentry.sql.parsing import simplified

SAMPLE_ROWS, SAMPLE_CELLS = 2_000, 60_000

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(["id", "text", "code"], "text"),
    **dict.fromkeys(["number", "flag", "discount"], "number"),
    "real": "real",
    "date": "date",
}


@dataclass(frozen=True)
class Part:
    """One source, and where each wanted column is in it."""

    source: Source
    places: Mapping[str, int]


@dataclass(frozen=True)
class ReadingPlan:
    columns: dict[str, Column]
    meanings: dict[str, str]
    """A role's kind, or else the column's."""
    parsers: list[dict[str, Parser]]
    """For each part."""
    notes: tuple[str, ...]
    questions: dict[str, Question]
    """By column. Until they are answered, each is read in the likeliest way."""


def place_columns(sources: Sequence[Source], request: Request, options: ReadOptions) -> list[Part]:
    """Later files are matched to the first by the names of their columns."""
    first, *later = sources
    parts = [Part(first, match(first.headers, request, options.columns))]
    hints = {
        role: first.headers[at] for role, at in parts[0].places.items() if role in request.roles
    }
    # A position means the column that is there in the first file.
    choices = {role: "" for role, text in options.columns.items() if not text}
    names = {simplified(name): name for name in parts[0].places}
    for source in later:
        same = {role: header for role, header in hints.items() if header in source.headers}
        try:
            found = match(source.headers, replace(request, hints=hints), same | choices)
        except SegmentryError as error:
            raise SegmentryError("in_file", file=source.name, why=error) from None
        differing = (found.keys() & request.roles.keys()) ^ hints.keys()
        for role in sorted(differing - request.in_some_files):
            having, lacking = (first, source) if role in hints else (source, first)
            choice = Choice("leave_role_out", {"columns": {role: ""}}, {"role": role})
            evidence = {"one": having.name, "other": lacking.name, "role": role}
            ask([Question("role_in_some_files", evidence, (choice,))])
        if source.headers != first.headers:
            found = {
                name if name in parts[0].places else names.setdefault(simplified(name), name): at
                for name, at in found.items()
            }
        parts.append(Part(source, found))
    return parts


class Planner:
    """Infers formats from the first rows, and from a whole column when those don't suffice."""

    def __init__(
        self, local: DuckDB, parts: Sequence[Part], request: Request, options: ReadOptions
    ) -> None:
        self.local, self.parts, self.request, self.options = local, parts, request, options
        stated = {**request.optional_columns, **request.extras}
        self.stated: dict[str, str | None] = {
            name: request.roles[name].kind if name in request.roles else stated.get(name)
            for part in parts
            for name in part.places
        }
        self.counted: list[dict[str, Formats]] = [{} for _ in parts]
        self.counted_whole: set[str] = set()
        rows = min(SAMPLE_ROWS, max(100, SAMPLE_CELLS // max(len(self.stated), 1)))
        self._count(set(self.stated), f"LIMIT {rows}")
        self.widen({name for name in self.stated if self._is_doubtful(name)})

    def widen(self, names: set[str]) -> bool:
        """Look at these columns whole. False if that has been done."""
        fresh = names - self.counted_whole
        self._count(fresh, "")
        self.counted_whole |= fresh
        return bool(fresh)

    def _count(self, names: set[str], limit: str) -> None:
        for part, counted in zip(self.parts, self.counted, strict=True):
            places = {
                n: at for n, at in part.places.items() if n in names and self._is_open(part, n)
            }
            texts = {at: text_of(part.source, at) for at in places.values()}
            dates = {at for name, at in places.items() if self.stated[name] == "date"}
            found = count_formats(self.local, f"(FROM {part.source.sql} {limit})", texts, dates)
            counted |= {name: found[at] for name, at in places.items()}

    def _is_open(self, part: Part, name: str) -> bool:
        stated, stored = self.stated[name], part.source.types[part.places[name]]
        if is_number(stored):
            return stated in ("date", "discount") or (stated is None and names_date(name))
        return stated not in ("id", "text", "code") and not is_date(stored)

    def _is_doubtful(self, name: str) -> bool:
        """Its kind is open: it is empty so far, or it has both numbers and words."""
        seen = self._seen(name)
        is_empty = bool(seen) and not any(seen)
        return self.stated[name] is None and (is_empty or infer_kind(name, seen) == "mixed")

    def _seen(self, name: str) -> list[Formats]:
        return [counted[name] for counted in self.counted if name in counted]

    def plan(self) -> ReadingPlan:
        columns, meanings, notes, questions = {}, {}, [], {}
        parsers: list[dict[str, Parser]] = [{} for _ in self.parts]
        for name, stated in self.stated.items():
            having = [part for part in self.parts if name in part.places]
            header = having[0].source.headers[having[0].places[name]]
            meanings[name] = stated or self._inferred(name, having)
            question = self._add_parsers(parsers, name, meanings[name])
            if (question or self._may_be_swapped(name)) and self.widen({name}):
                return self.plan()
            if question and not stated and meanings[name] == "date" and self.request.everything:
                # A table's dates are not clustered on, so an open order is no reason to ask.
                meanings[name] = "text"
                question = self._add_parsers(parsers, name, "text")
            if question:
                questions[name] = question
            if meanings[name] == "date" and any(map(is_swapped, self._seen(name))):
                notes.append(
                    t(
                        "A spreadsheet had exchanged the day and month of some dates in {column}."
                        " They were put back.",
                        column=header,
                    )
                )
            columns[name] = Column(_KINDS[meanings[name]], header)
            if stated is None and infer_kind(name, self._seen(name)) == "mixed":
                notes.append(
                    t("{column} mixes numbers and text, so it is read as text.", column=header)
                )
            if any(has_day_numbers(self.request.roles.get(name), f) for f in self._seen(name)):
                notes.append(day_numbers_note(header))
            if len(having) < len(self.parts):
                notes.append(
                    t("{column} is missing from some files, and is empty there.", column=header)
                )
        return ReadingPlan(columns, meanings, parsers, tuple(notes), questions)

    def _inferred(self, name: str, having: Sequence[Part]) -> str:
        seen = self._seen(name)
        if not any(seen) and any(is_date(p.source.types[p.places[name]]) for p in having):
            return "date"
        return {"numbers": self.request.numbers, "dates": "date"}.get(
            infer_kind(name, seen), "text"
        )

    def _may_be_swapped(self, name: str) -> bool:
        given = self.options.date_format
        return any(
            "early_date" in own and (could_be_swapped(own) or (given and len(own) == 1))
            for own in self._seen(name)
        )

    def _add_parsers(
        self, parsers: list[dict[str, Parser]], name: str, meaning: str
    ) -> Question | None:
        """Returns the first question that the column leaves open."""
        first = None
        for index, part in enumerate(self.parts):
            if name in part.places:
                role, formats = self.request.roles.get(name), self.counted[index].get(name, {})
                parser, question = self._parser(index, name, meaning)
                parsers[index][name] = for_role(parser, role, formats)
                first = first or question
        return first

    def _parser(self, index: int, name: str, meaning: str) -> tuple[Parser, Question | None]:
        source, at = self.parts[index].source, self.parts[index].places[name]
        if _KINDS[meaning] == "text":
            return text_parser(source, at, meaning), None
        own, answers, question = self.counted[index].get(name, {}), self.options.answers, None
        where = t("the column {column} of {file}", column=source.headers[at], file=source.name)
        others = [list(self.counted[index].values()), self._seen(name)]
        if meaning == "date":
            return self._date_parser(index, name, *date_order(where, own, others))
        mark: str | None = "point"
        if not is_number(source.types[at]):
            likely = MARK_NAMES.get(answers.get("decimal", ""), source.likely_mark)
            mark, question = decimal_mark(where, own, others, likely)
            if chosen := self.options.decimal or (question and "decimal" in answers and likely):
                mark, question = chosen, None
        unit = DISCOUNT_UNITS.get(
            answers.get(f"{name}.unit", ""), discount_unit(source.headers[at])
        )
        if meaning == "discount" and not unit:
            question = question or discount_question(where, name, own)
        is_sampled = name not in self.counted_whole and not is_number(source.types[at])
        is_tentative = is_sampled and self.stated[name] is None
        return number_parser(
            source, at, meaning, mark, own, is_sampled, is_tentative, unit
        ), question

    def _date_parser(
        self, index: int, name: str, order: str | None, question: Question | None
    ) -> tuple[Parser, Question | None]:
        part, own = self.parts[index], self.counted[index].get(name, {})
        # An earlier run's format counts only where these dates don't show their own.
        earlier = self.options.answers.get("date_format")
        is_unusual = earlier and not order_of(strptime_format(earlier))
        is_open = question or is_unusual or own.keys() <= set(WORDS)
        given = self.options.date_format or (earlier if is_open else None)
        if given := given and strptime_format(given):
            order, question = order_of(given), None
        forms = [own[form] for form in (*DATES, "whole") if form in own]
        example = max(forms, key=lambda found: found.count).example if forms else ""
        parser = date_parser(part.source, part.places[name], example, order, given, is_swapped(own))
        if could_be_swapped(own) and name not in self.counted_whole:
            parser = _without_year_first(parser)
        return parser, question


def _without_year_first(parser: Parser) -> Parser:
    """A later date that a spreadsheet wrote can't be read, which calls for a look at them all."""

    def parse(text: str) -> str:
        return case([(matches(text, r"\d{4}[-/].*|\d{5}(\D.*)?"), "NULL")], parser.parse(text))

    return replace(parser, parse=parse)
