"""The findings of a run, as plain data that the report, workbook and summary all render.

A section is one module here with a function `build(run) -> Section | None`. A study asks for one
by the module's name, under `sections`.
"""

from importlib import import_module
from pkgutil import iter_modules

from segmentry.errors import SegmentryError
from segmentry.language import listing, t
from segmentry.sections.parts import Run, Section

FIRST = ("tracking", "changes", "drift", "profile", "rules", "held_out")
LAST = ("backtest", "relationships", "customer_map", "evidence", "reconciliation", "method")
_NOT_SECTIONS = ("parts", "charts", "overview")


def check_sections(names: list[str]) -> None:
    known = {m.name for m in iter_modules(__path__)} - {*FIRST, *LAST, *_NOT_SECTIONS}
    for name in (name for name in names if name not in known):
        raise SegmentryError(
            t(
                "There is no report section {name!r}. Use any of {names}.",
                name=name,
                names=listing(sorted(known)),
            )
        )


def build_sections(run: Run) -> list[Section]:
    check_sections(run.study.sections)
    names = dict.fromkeys([*FIRST, *run.study.sections, *LAST])
    built = (import_module(f"{__name__}.{name}").build(run) for name in names)
    return [section for section in built if section]
