"""What a screen shows of a result."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any

from pydantic import TypeAdapter

from segmentry.app.projects import Project, load_stored
from segmentry.engines.protocol import Engine
from segmentry.evaluation.findings import Findings, Origin
from segmentry.evaluation.shares import Shares
from segmentry.report.overview import Overview, overview
from segmentry.report.parts import Section
from segmentry.segments.mix import mix_of
from segmentry.segments.segmentation import Segmentation


@dataclass(frozen=True)
class View:
    """A product's sections, kept beside its folder so that they show at once after a restart."""

    headline: str
    sections: list[Section]
    findings: list[str]
    """The sentences under the headline."""
    notes: list[str]

    def save(self, project: Project, name: str) -> None:
        bare = replace(self, sections=[replace(s, figures=None, lists=[]) for s in self.sections])
        project.store(f".{name}.json", json.loads(TypeAdapter(View).dump_json(bare)))

    @staticmethod
    def load(project: Project, name: str) -> "View":
        return load_stored(project.inside(f".{name}.json"), TypeAdapter(View).validate_python)


def early_overview(engine: Engine, segmentation: Segmentation, simulated: bool) -> Overview:
    """The first screen as far as it is known before the evaluation, so without its verdict."""
    known: dict[str, Any] = {
        field.name: getattr(segmentation, field.name, None) for field in fields(Findings)
    }
    known["origin"] = Origin("", {}, {}, [], simulated, None)
    known["claims"] = {s.id: s.claim.share for s in segmentation.model.segments if s.claim}
    known["reconciliation"] = segmentation.customers.reconciliation
    if column := (study := segmentation.study).mix_by:
        mix = mix_of(engine, study, segmentation.assignment, column, [*segmentation.model.names])
        known["shares"] = Shares({column: mix}, None)
    return overview(Findings(**known), [])
