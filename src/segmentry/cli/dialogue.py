"""At a terminal, a run's questions are put to the person, and the run goes on."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from segmentry.errors import SegmentryError
from segmentry.language import t
from segmentry.passwords import redact
from segmentry.questions import Choice, Question, command_options, merged, quoted


def with_dialogue(attempt: Callable[[dict[str, Any]], None], keywords: Mapping[str, Any]) -> None:
    """Call `attempt` with the keywords, and again with each round of answers added."""
    answered: dict[str, Any] = {}
    while True:
        try:
            return attempt(merged(keywords, answered))
        except SegmentryError as error:
            is_answerable = error.questions and all(q.choices for q in error.questions)
            if not (is_answerable and sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
                raise
            try:
                answered = merged(answered, *(_picked(q).keywords for q in error.questions))
            except EOFError:
                raise error from None
        words = map(redact, sys.argv[1:])
        typed = " ".join(["segmentry", *map(quoted, words), command_options(answered)])
        _say("\n" + t("To run this again without questions:") + f"\n  {typed}\n")


def _picked(question: Question) -> Choice:
    _say("\n" + question.worded())
    for number, choice in enumerate(question.choices, 1):
        _say(f"  {number}. {choice.worded()}")
    numbered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    prompt = t("Type a number from 1 to {count}:", count=len(numbered))
    while (typed := _typed(prompt)) not in numbered:
        pass
    choice = numbered[typed]
    return choice.filled({key: _number(key) for key in choice.blanks})


def _number(key: str) -> str:
    while True:
        with suppress(ValueError):
            if 0 <= float(text := _typed(f"{key} =")) < 1e9:
                return text


def _typed(prompt: str) -> str:
    print(prompt, end=" ", file=sys.stderr, flush=True)
    return input().strip()


def _say(text: str) -> None:
    from segmentry.outputs.terminal import say

    say(text, errors=True)
