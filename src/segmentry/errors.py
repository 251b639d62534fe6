"""The one error that users see: a code and values, worded only when it is shown."""

import re
import tomllib
from functools import cache, partial
from typing import Any

from segmentry.language import MESSAGES, current, formatted, listing, speaking, t
from segmentry.passwords import without_password

_OPTION = re.compile(r"(?<![a-z-])(?!--archives|--py-files)(?:--[a-z][a-z-]+|-[cko]\b)")
_KEYWORDS = {
    "-c": "columns",
    "-o": "folder",
    "--set": "settings",
    "--answer": "answers",
    "--from": "from_",
}


class SegmentryError(ValueError):
    """Something is wrong with the input or options.

    The message gives the thing, the value found and the next step.

    Attributes
    ----------
    code : str
        What went wrong, the same in every language. It names a message in `messages/errors`.
    values : dict
        What the message is about, such as the file, the column and the value.
    questions : tuple of Question
        Where the input could mean two things, all that the user has to settle. Otherwise empty.
    """

    questions: tuple[Any, ...] = ()

    def __init__(self, code: str, /, **values: Any) -> None:
        super().__init__(code)
        # A mistyped URL ends up in any of many messages, so none of them is trusted with it.
        values = {name: without_password(value) for name, value in values.items()}
        self.code, self.values, self._language = code, values, current()

    @property
    def options(self) -> set[str]:
        """The options that could mend it, as the command spells them."""
        causes = (value for value in self.values.values() if isinstance(value, SegmentryError))
        own = _OPTION.findall(error_messages()[self.code]["en"])
        return set(own).union(*(cause.options for cause in causes))

    def worded(self) -> str:
        """The message in the current language, with options as the command spells them."""

        def shown(value: Any) -> Any:
            if isinstance(value, SegmentryError):
                return value.worded()
            return listing(value) if isinstance(value, list) else value

        template = error_messages()[self.code][current()]
        return formatted(template, {name: shown(value) for name, value in self.values.items()})

    def __str__(self) -> str:
        """The message for a Python caller, who has keywords in place of options."""
        with speaking(self._language):
            hints = [
                t("{option} is {keyword}=", option=option, keyword=keyword_of(option))
                for option in sorted(self.options)
            ]
            hint = "\n" + t("In Python, {hints}.", hints=listing(hints)) if hints else ""
            return self.worded() + hint

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self.code, **self.values), (), self.__dict__


class Cancelled(Exception):
    """Another thread stopped the work."""


def keyword_of(option: str) -> str:
    """The Python keyword for one of the command's options."""
    return _KEYWORDS.get(option, option.lstrip("-").replace("-", "_"))


@cache
def error_messages() -> dict[str, dict[str, str]]:
    """The message of each code, by language."""
    files = sorted((MESSAGES / "errors").glob("*.toml"))
    return tomllib.loads("\n".join(file.read_text("utf-8") for file in files))
