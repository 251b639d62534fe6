"""Around every command: its language, its errors, and the run folder at its end."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from inspect import Signature, signature
from io import TextIOWrapper
from typing import TYPE_CHECKING, Any

from typer import Exit

from segmentry.cli.dialogue import with_dialogue
from segmentry.cli.options import RunOptions
from segmentry.errors import SegmentryError
from segmentry.language import speaking, t

if TYPE_CHECKING:
    from segmentry.outputs.comparison import Comparison
    from segmentry.outputs.result import Result

Command = Callable[..., None]


@contextmanager
def command(lang: str | None) -> Iterator[None]:
    """Anything wrong with the input or options is one message and status 2."""
    from segmentry.outputs.terminal import say

    # A polite kill then unwinds like Ctrl-C, and removes its temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # a terminal may lack some of the characters
            stream.reconfigure(errors="replace")
    with speaking("zh" if lang == "zh" else "en"):
        try:
            if lang not in (None, "en", "zh"):
                raise SegmentryError("unknown_language", lang=lang)
            yield
        except SegmentryError as error:
            say(t("Error: {message}", message=error.worded()), errors=True)
            raise Exit(2) from None


def language_of(model: str) -> str:
    """Commands on a model speak its language unless they are told another."""
    with command(None):
        from segmentry.model import load_model

        return load_model(model).language


def pairs(option: str, items: list[str] | None) -> dict[str, str]:
    for item in items or []:
        if "=" not in item:
            raise SegmentryError("option_without_value", option=option, item=item)
    return {key.strip(): value.strip() for key, _, value in (i.partition("=") for i in items or [])}


def study_settings(items: list[str] | None, k: str | None) -> dict[str, Any]:
    from segmentry.study.loading import setting_value

    given = pairs("--set", items) | ({"k": k} if k else {})
    return {key: setting_value(text) for key, text in given.items()}


def with_run_options(*left_out: str) -> Callable[[Command], Command]:
    """Typer reads options from a signature, so spell out the first argument, a `RunOptions`."""
    shared = {n: p for n, p in signature(RunOptions).parameters.items() if n not in left_out}

    def decorate(function: Command) -> Command:
        _, *own = signature(function).parameters.values()

        @wraps(function)
        def spelt_out(**given: Any) -> None:
            run = RunOptions(**{name: given.pop(name) for name in shared})
            function(run, **given)

        spelt_out.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
        return spelt_out

    return decorate


def keywords_of(run: RunOptions) -> dict[str, Any]:
    """The options as the Python functions take them, less those of saving the result."""
    given = {name: value for name, value in vars(run).items() if name not in ("output", "no_csv")}
    return given | {"columns": pairs("-c", run.columns), "answers": pairs("--answer", run.answers)}


def deliver(
    work: "partial[Result] | partial[Comparison]",
    run: RunOptions,
    stem: str,
    inputs: Sequence[str | None],
    show: Callable[..., None] | None = None,
) -> None:
    """Check the folder, do the work with the run's options, save it, and say what came of it."""
    from segmentry.outputs.folder import choose_folder
    from segmentry.outputs.terminal import print_result, showing_progress

    output, overwrite, csv = run.output, run.overwrite, not run.no_csv
    keywords = {**work.keywords, **keywords_of(run)}
    if output is not None:
        choose_folder(output, stem, overwrite, [*filter(None, [*inputs, run.edges])], csv)

    printing: Callable[..., None] = show or print_result

    def attempt(answered: dict[str, Any]) -> None:
        with showing_progress():
            result = work(**answered)
            folder = choose_folder(output, stem, overwrite)
            result.save(folder, overwrite=overwrite, csv=csv)
        printing(result, folder)

    with_dialogue(attempt, keywords)
