"""What a name claims of a single customer, and for how many of a segment's members it is true."""

import ast
import math
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import chain, count
from zlib import crc32

from segmentry.engines.protocol import Engine
from segmentry.language import filled, phrase
from segmentry.model import Model, Segment
from segmentry.segments.assignment import Assignment
from segmentry.sql.expressions import Scope
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Study

_KEYWORDS = {"and", "or", "not", "in", "is", "if", "else", "true", "false", "null"}


def measure_claims(
    engine: Engine, study: Study, assignment: Assignment, segments: Iterable[Segment]
) -> dict[int, float]:
    """The share of its members who meet each claim, for the segments that have both."""
    scope = Scope.of(engine.dialect, assignment.kinds, study.lists)
    tests = {
        segment.id: " AND ".join(map(scope.condition, segment.claim.conditions))
        for segment in segments
        if segment.claim and all(map(scope.knows, segment.claim.conditions))
    }
    shares = shares_meeting(engine, assignment, list(tests.values()))
    return {i: shares[i][place] for place, i in enumerate(tests) if i in shares}


def checksum(name: str, action: str) -> str:
    return f"{crc32(f'{name} {action}'.encode()):08x}"


def outgrown(
    engine: Engine, study: Study, assignment: Assignment, segments: Iterable[Segment]
) -> set[int]:
    """The segments whose name is false of most members by now, and that no user has reworded."""
    ours = [s for s in segments if s.claim and s.claim.checksum == checksum(s.name, s.action)]
    return {
        i for i, share in measure_claims(engine, study, assignment, ours).items() if share < 0.5
    }


def with_shares(model: Model, shares: Mapping[int, float]) -> Model:
    """The model with these shares in its claims."""
    segments = [
        s.but(claim=s.claim.but(share=shares[s.id])) if s.claim and s.id in shares else s
        for s in model.segments
    ]
    return model.but(segments=segments)


def shares_meeting(
    engine: Engine, assignment: Assignment, tests: Sequence[str]
) -> dict[int, list[float]]:
    """For each segment that has members, the share of them for whom each SQL test is true."""
    if not tests:
        return {}
    counts = ", ".join(f"count(CASE WHEN {test} THEN 1 END)" for test in tests)
    rows = engine.rows(
        f"SELECT __segment, count(*), {counts} FROM {assignment.table} placed GROUP BY __segment"
    )
    return {i: [count / size for count in met] for i, size, *met in rows}


def with_values(source: str, values: Mapping[str, float]) -> str:
    """An expression with numbers in place of the names that `values` has."""
    parsed, known = parse(source), {simplified(name): value for name, value in values.items()}

    def spelt(token: re.Match[str]) -> str:
        if token[0] == "None":
            return "null"
        if token[0] in parsed.texts:
            return quoted_text(parsed.texts[token[0]])
        if token[0] in parsed.numbers:
            return parsed.numbers[token[0]]
        word = parsed.words[token[0]]
        value = known.get(simplified(word))
        return quoted_name(word) if value is None else f"{value:.15g}"

    return re.sub(r"\b(v\d+|None)\b", spelt, ast.unparse(parsed.tree))


def quoted_name(name: str) -> str:
    is_word = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _KEYWORDS
    return name if is_word else f"`{name}`"


def quoted_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def placeholders(template: str) -> list[str]:
    """The names in braces in a rule's words."""
    return re.findall(r"\{([\w.]+)[:}]", template)


def worded(template: str, values: Mapping[str, str]) -> str:
    """A rule's words, translated, with their figures."""
    text, fields = phrase(template), {}
    for place, name in enumerate(n for n in placeholders(text) if n in values):
        text = re.sub(rf"\{{{re.escape(name)}(?=[:}}])", f"{{_{place}", text)
        fields[f"_{place}"] = values[name]
    return filled(text, **fields)


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    names = chain([name], (f"{name} {n}" for n in count(2)))
    return next(candidate for candidate in names if candidate not in taken)


def rounding_step(value: float, spread: float, digits: int = 3) -> float:
    """The last place of so many digits, or a finer one for a feature that hardly varies."""
    size = min(abs(value), spread or math.inf)
    return 10.0 ** (math.floor(math.log10(size)) + 1 - digits) if size > 1e-200 else 1.0


def rounded(value: float, spread: float = 0.0) -> float:
    """A threshold that can be shown in full, so that the words say just what was measured."""
    step = rounding_step(value, spread)
    return float(f"{round(value / step) * step:.12g}")
