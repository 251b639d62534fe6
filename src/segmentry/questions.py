"""What a run asks when its input could mean two things. A question is data, worded when shown."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from segmentry.errors import SegmentryError
from segmentry.language import speaking, t

BLANK = "…"
"""In a choice's keywords, a value that the person has to supply, such as an exchange rate."""

_OPTIONS = {"columns": "-c", "settings": "--set", "answers": "--answer", "k": "-k"}


@dataclass(frozen=True)
class Choice:
    """One answer to a question.

    Attributes
    ----------
    code : str
        Names its words in `messages/errors`.
    keywords : dict
        The arguments of `fit` that settle it, such as `{"columns": {"amount": "Total"}}`.
    values : dict
        What its words are about.
    """

    code: str
    keywords: Mapping[str, Any]
    values: Mapping[str, Any] = field(default_factory=dict)

    def worded(self) -> str:
        return SegmentryError(self.code, **self.values).worded()

    @property
    def command(self) -> str:
        """The keywords as the command's options, quoted for a shell."""
        return command_options(self.keywords)

    @property
    def python(self) -> str:
        """The keywords as they are typed in a call."""
        return ", ".join(f"{name}={value!r}" for name, value in self.keywords.items())

    @property
    def blanks(self) -> tuple[str, ...]:
        """The keys among its `answers` whose values the person has to supply."""
        return tuple(k for k, v in self.keywords.get("answers", {}).items() if v == BLANK)

    def filled(self, values: Mapping[str, str]) -> "Choice":
        """This choice with a value for each of its `blanks`."""
        keywords = merged(self.keywords, {"answers": values}) if values else self.keywords
        return replace(self, keywords=keywords)


@dataclass(frozen=True)
class Question:
    """Something that only the user can settle.

    Attributes
    ----------
    code : str
        What is asked, the same in every language. It names its words in `messages/errors`.
    evidence : dict
        What was found, such as `column`, `examples`, and the `rows` and `money` at stake.
    choices : tuple of Choice
        The likeliest comes first.
    """

    code: str
    evidence: Mapping[str, Any]
    choices: tuple[Choice, ...]

    def worded(self) -> str:
        return SegmentryError(self.code, **self.evidence).worded()


class OpenQuestions(SegmentryError):
    """The input could mean two things. `questions` holds all that is open, with the choices."""

    questions: tuple[Question, ...]

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        super().__init__("open_questions", count=len(self.questions))

    @property
    def options(self) -> set[str]:
        keywords = (name for q in self.questions for c in q.choices for name in c.keywords)
        return set(map(_option, keywords))

    def worded(self) -> str:
        return self._listed(lambda choice: choice.command)

    def __str__(self) -> str:
        with speaking(self._language):
            return self._listed(lambda choice: choice.python)

    def _listed(self, settles: Callable[[Choice], str]) -> str:
        lines = [super().worded()]
        for number, question in enumerate(self.questions, 1):
            lines += ["", f"{number}. {question.worded()}"]
            lines += [
                "   " + t("{choice}:  {option}", choice=choice.worded(), option=settles(choice))
                for choice in question.choices
            ]
        return "\n".join(lines)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.questions,), self.__dict__


def ask(questions: Sequence[Question]) -> None:
    """Stop with these questions, if there are any."""
    if questions:
        raise OpenQuestions(questions)


def merged(keywords: Mapping[str, Any], *later: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords of `fit` with those of choices added. Mappings, such as `columns`, are joined."""
    result = dict(keywords)
    for name, value in (item for more in later for item in more.items()):
        is_mapping = isinstance(value, Mapping)
        result[name] = {**(result.get(name) or {}), **value} if is_mapping else value
    return result


def command_options(keywords: Mapping[str, Any]) -> str:
    """Keywords of `fit` as the command's options, quoted for a shell."""
    return " ".join(map(quoted, _words(keywords)))


def _words(keywords: Mapping[str, Any]) -> Iterator[str]:
    for name, value in keywords.items():
        if isinstance(value, Mapping):
            for key, item in value.items():
                yield from (_option(name), f"{key}={'' if item is None else item}")
        else:
            yield from [_option(name)] if value is True else [_option(name), str(value)]


def quoted(word: str) -> str:
    """Double quotes where they are safe, since Windows knows no others."""
    if all(c.isalnum() or c in f"-_=.,/:{BLANK}" for c in word):
        return word
    return shlex.quote(word) if any(c in '"$`\\!' for c in word) else f'"{word}"'


def _option(keyword: str) -> str:
    return _OPTIONS.get(keyword, "--" + keyword.replace("_", "-"))
