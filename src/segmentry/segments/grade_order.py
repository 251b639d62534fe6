"""Which grades the labels name, and which of them is best."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from segmentry.engines.protocol import Engine
from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.sql.dialect import Dialect, case
from segmentry.study import BUILT_IN, Study, load_study

MOST_LABELS = 50

CUSTOMARY = (
    ["platinum", "白金", "铂金"],
    ["excellent", "优秀"],
    ["优", "gold", "金", "金牌"],
    ["good", "良", "良好", "好", "silver", "银", "银牌", "low risk", "低风险", "守信"],
    ["较好"],
    [
        "medium",
        "fair",
        "average",
        "中",
        "中等",
        "一般",
        "bronze",
        "铜",
        "铜牌",
        "medium risk",
        "中风险",
    ],
    ["合格"],
    ["较差"],
    ["poor", "bad", "差", "不合格", "high risk", "高风险", "失信"],
)
"""Words whose order needs no stating."""

_ORDINALS = str.maketrans("一二三四五六七八九甲乙丙丁戊", "12345678912345")
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]


@dataclass(frozen=True)
class Grade:
    name: str
    """Its commonest spelling among the labels."""
    spellings: list[str]
    labels: int


def ordered_grades(study: Study, counts: Mapping[str, int]) -> tuple[list[Grade], list[str]]:
    """The grades, best first, and notes. `counts` has the customers for each label."""
    stated, notes = study.grades, []
    outside = [label for label in counts if _place(stated, label) is None]
    is_default = study.name in BUILT_IN and load_study(study.name).grades == stated
    is_customary = all(_place(CUSTOMARY, label) is not None for label in counts)
    if not outside:
        grades = _grades(stated, counts)
        used = {_place(stated, label) for label in counts}
        if unused := [words[0] for i, words in enumerate(stated) if words and i not in used]:
            notes.append(
                t("Nobody is labelled {grades}, so it has no segment.", grades=listing(unused))
            )
        return grades, notes
    if stated and not (is_default and (is_customary or len(outside) == len(counts))):
        raise SegmentryError(
            "unknown_grades",
            labels=listing(map(repr, sorted(outside)), 10),
            grades=["/".join(words) for words in stated],
        )
    grades = _grades(CUSTOMARY if is_customary else [[label] for label in _sorted(counts)], counts)
    note = t(
        "The grades are taken in the order {grades}, best first. To change it, use --set "
        "grades=NAME,NAME.",
        grades=listing(grade.name for grade in grades),
    )
    return grades, [note]


def label_counts(engine: Engine, table: str) -> dict[str, int]:
    """The customers with each label."""
    counts = dict(
        engine.rows(
            f"SELECT label, count(*) FROM {table} WHERE label IS NOT NULL"
            f" GROUP BY label ORDER BY label LIMIT {MOST_LABELS + 1}"
        )
    )
    if len(counts) > MOST_LABELS:
        raise SegmentryError("too_many_grades", limit=MOST_LABELS)
    return counts


def by_label(dialect: Dialect, numbers: Iterable[tuple[Grade, int]]) -> str:
    """SQL for the number that goes with a customer's grade, or NULL if they have none."""
    branches = (
        (f"label IN ({', '.join(map(dialect.text, grade.spellings))})", str(number))
        for grade, number in numbers
    )
    return case(branches, "NULL")


def _place(order: Sequence[Sequence[str]], label: str) -> int | None:
    wanted = label.casefold()
    return next((i for i, words in enumerate(order) if wanted in map(str.casefold, words)), None)


def _grades(order: Sequence[Sequence[str]], counts: Mapping[str, int]) -> list[Grade]:
    groups: list[list[str]] = [[] for _ in order]
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        groups[_place(order, label) or 0].append(label)
    return [Grade(g[0], g, sum(counts[label] for label in g)) for g in groups if g]


def _sorted(labels: Collection[str]) -> list[str]:
    """As scales run: 1, 2, 10; 一, 二; 甲, 乙; I, IV, V; AAA, AA, A+, A, B; 5 stars, 4."""
    texts = {label: unicodedata.normalize("NFKC", label).casefold() for label in labels}
    ordered = sorted(sorted(labels), key=lambda label: _place_on_scale(texts[label]))
    return ordered[::-1] if all(re.search("星|star", text) for text in texts.values()) else ordered


def _place_on_scale(text: str) -> list[str]:
    def spelt(word: re.Match[str]) -> str:
        if word[1] in _ROMAN:
            return str(_ROMAN.index(word[1]) + 1) + word[2]
        if len(set(word[1])) == 1:  # a rating, where more letters and a plus are better
            return f"{word[1][0]}{99 - len(word[1])}{'+ -'.index(word[2] or ' ')}"
        return word[0]

    parts = re.split(r"(\d+)", re.sub("([a-z]+)([-+]?)", spelt, text).translate(_ORDINALS))
    return [part.zfill(20) if part.isdecimal() else part for part in parts]
