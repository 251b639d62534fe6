"""Fields that several screens share, and the steps that their forms take."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from segmentry.app.jobs import Job
from segmentry.app.pages import Visit
from segmentry.app.recipes import Reading, Recipe
from segmentry.errors import SegmentryError
from segmentry.questions import BLANK, merged
from segmentry.study.validation import checked


def picked_keywords(visit: Visit) -> dict[str, Any]:
    """The keywords of the choices that were picked in `questions.html`."""
    return merged({}, *(keywords for keywords, _ in _picked(visit)))


def picked_words(visit: Visit) -> dict[str, str]:
    """The question and the choice in words, by the key of each answer that was picked."""
    return {key: words for own, words in _picked(visit) for key in own.get("answers", {})}


def _picked(visit: Visit) -> Iterator[tuple[dict[str, Any], str]]:
    for question, text in visit.group("answer").items():
        try:
            keywords = dict(json.loads(text))
        except (ValueError, TypeError):
            raise SegmentryError("incomplete_form") from None
        words, answers = str(keywords.pop("words", "")), keywords.get("answers", {})
        for key in [key for key, value in answers.items() if value == BLANK]:
            answers[key] = visit.text(f"blank.{question}.{key}")
            words += f" {key.rpartition('.')[2]} = {answers[key]}"
        yield keywords, words


def answered(visit: Visit, keywords: Mapping[str, Any]) -> Reading:
    """The keywords, with the answers to the form's questions."""
    keywords = merged(keywords, picked_keywords(visit))
    columns = {role: str(header or "") for role, header in keywords.get("columns", {}).items()}
    return checked(Reading, {**keywords, "columns": columns})


def feature_key(name: str, setting: str) -> str:
    """The dotted key of a feature's setting."""
    return f'features."{name}".{setting}' if "." in name else f"features.{name}.{setting}"


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return int(value) if value.is_integer() else value
    except ValueError:
        pass
    raise SegmentryError("not_a_number", value=text)


def in_force(visit: Visit) -> Recipe:
    if not (recipe := visit.state.recipe):
        raise SegmentryError("no_segments_yet")
    return recipe


def take_step(visit: Visit, recipe: Recipe, title: str, screen: str) -> Job:
    def work() -> str:
        visit.runner.follow(visit.state.revision, recipe, title)
        return visit.project.address(screen)

    return visit.runner.start(work)


def refit(visit: Visit, title: str, screen: str, **changes: Any) -> Job:
    """Find the segments again. Edits name segments that are then gone, so they are left behind."""
    if (recipe := in_force(visit)).run and changes.keys() != {"k"}:
        raise SegmentryError("run_has_no_records")
    return take_step(visit, recipe.but(**changes, edits=[]), title, screen)
