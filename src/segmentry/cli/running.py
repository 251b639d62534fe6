"""Around every command: its language, its errors, and the run folder at its end."""

import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from typer import Exit

from segmentry.errors import SegmentryError
from segmentry.language import speaking, t

if TYPE_CHECKING:
    from segmentry.outputs.result import Result
    from segmentry.pipeline.options import Options


@contextmanager
def command(lang: str | None) -> Iterator[None]:
    """Anything wrong with the input or options is one message and status 2."""
    from segmentry.outputs.terminal import say

    # A polite kill then unwinds like Ctrl-C, and removes its temporary files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="replace")
    with speaking("zh" if lang == "zh" else "en"):
        try:
            if lang not in (None, "en", "zh"):
                raise SegmentryError(t("There is no language {lang!r}. Use en or zh.", lang=lang))
            yield
        except SegmentryError as error:
            say(t("Error: {message}", message=error), errors=True)
            raise Exit(2) from None
        except RuntimeError as error:
            if str(error) != "Query interrupted":  # how DuckDB reports a signal
                raise
            raise Exit(130) from None


def language_of(model: str) -> str:
    """Commands on a model speak its language unless they are told another."""
    with command(None):
        from segmentry.model import load_model

        return load_model(model).language


def pairs(option: str, items: list[str] | None) -> dict[str, str]:
    for item in items or []:
        if "=" not in item:
            raise SegmentryError(
                t(
                    "{option} {item!r} has no = in it. Write it as NAME=VALUE.",
                    option=option,
                    item=item,
                )
            )
    return {key.strip(): value.strip() for key, _, value in (i.partition("=") for i in items or [])}


def study_settings(items: list[str] | None, k: str | None) -> dict[str, Any]:
    from segmentry.study.loading import setting_value

    given = pairs("--set", items) | ({"k": k} if k else {})
    return {key: setting_value(text) for key, text in given.items()}


def shared_options(given: Mapping[str, Any]) -> "Options":
    """The reading and engine options among a command's own."""
    from segmentry.pipeline.options import Options

    options: Any = {name: given[name] for name in Options.__annotations__ if name in given}
    options["columns"] = pairs("-c", given.get("columns"))
    return options


def deliver(work: Callable[[], "Result"], stem: str, given: Mapping[str, Any]) -> None:
    """Check the folder, do the work, save it, and say what came of it."""
    from segmentry.outputs.folder import choose_folder
    from segmentry.outputs.terminal import print_result, showing_progress

    if given["output"] is not None:
        named = [*given["inputs"], *filter(None, map(given.get, ("labels", "edges")))]
        choose_folder(given["output"], stem, given["overwrite"], named, not given["no_csv"])
    with showing_progress():
        result = work()
        folder = choose_folder(given["output"], stem, given["overwrite"])
        result.save(folder, overwrite=given["overwrite"], csv=not given["no_csv"])
    print_result(result, folder)
