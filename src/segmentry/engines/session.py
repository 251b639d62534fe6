"""The engines of one run, opened and closed together."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.protocol import Engine
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.language import t


@dataclass(frozen=True)
class EngineOptions:
    engine: str | None = None
    memory: str | None = None
    master: str | None = None
    remote: str | None = None


@dataclass(frozen=True)
class Session:
    engine: Engine
    """Runs the study."""
    local: DuckDB
    """Reads local files and answers small questions. On DuckDB it is the engine itself."""


@contextmanager
def open_session(options: EngineOptions, data: Any = None) -> Iterator[Session]:
    if options.engine not in (None, "duckdb"):
        raise SegmentryError(
            t("There is no engine {engine!r}. Use duckdb or spark.", engine=options.engine)
        )
    with ExitStack() as stack:
        scratch = Scratch()
        stack.callback(scratch.remove)
        local = stack.enter_context(closing(DuckDB(scratch.path, options.memory)))
        try:
            yield Session(local, local)
        except duckdb.OutOfMemoryException:
            raise SegmentryError(
                t("Memory or temporary disk space ran out. Raise --memory, or free some space.")
            ) from None
        except (duckdb.ConversionException, duckdb.OutOfRangeException) as error:
            raise SegmentryError(
                t(
                    "A value is too large to compute exactly ({why}). Check the study's formulas, "
                    "or give the numbers in a larger unit.",
                    why=str(error).splitlines()[0],
                )
            ) from None
