"""Findings in words, tables and charts, which the page, workbook and summary all render.

A section is one module in `usual` or `optional`, with a function `build` from `Findings` to a
`Section` or None. It computes nothing about customers, and can't import an engine.
"""

from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from segmentry.errors import SegmentryError
from segmentry.evaluation.findings import Findings
from segmentry.report import optional, usual
from segmentry.report.parts import Section

# The usual sections, before and after those that the study asks for.
FIRST = (
    "tracking", "changes", "drift", "claims", "win_back", "shares", "profile", "rules",
    "label_validation",
)  # fmt: skip
LAST = (
    "backtest", "forecast", "relationships", "customer_map", "evidence", "reconciliation", "method",
)  # fmt: skip


def check_sections(names: list[str]) -> None:
    known = sorted(module.name for module in iter_modules(optional.__path__))
    if unknown := [name for name in names if name not in known]:
        raise SegmentryError("unknown_section", name=unknown[0], names=known)


def build_sections(run: Findings) -> list[Section]:
    check_sections(run.study.sections)
    built = {}
    for name in dict.fromkeys([*FIRST, *run.study.sections, *LAST]):
        package = optional if name in run.study.sections else usual
        if section := import_module(f"{package.__name__}.{name}").build(run):
            built[name] = section
    # A study's own backtest takes the usual one's key, unless the run has several.
    keys = [section.key for section in built.values() if section.key]
    return [replace(s, key=name) if keys.count(s.key) > 1 else s for name, s in built.items()]
