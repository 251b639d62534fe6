"""`fit` and `score`: each is the stages in order."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from typing import Any, Unpack

from segmentry.features.ledger import Ledger, first_request, later_request
from segmentry.features.settling import available, settle
from segmentry.features.window import fitting_window, scoring_window, span_of
from segmentry.language import current, t
from segmentry.model import Model, load_model
from segmentry.outputs.result import Result
from segmentry.pipeline.options import (
    Options,
    as_date,
    language,
    read_links,
    read_options,
    session_for,
)
from segmentry.progress import announce
from segmentry.reading import read
from segmentry.sections import build_sections, check_sections
from segmentry.sections.parts import Run
from segmentry.segments.division import apply_model, divide
from segmentry.study import Study, load_study


def fit(
    study: str | PathLike[str] | Study,
    data: Any,
    *,
    k: int | str | None = None,
    as_of: date | str | None = None,
    where: str | None = None,
    labels: Any = None,
    edges: Any = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    lang: str | None = None,
    simulated: bool = False,
    **options: Unpack[Options],
) -> Result:
    """Segment the customers in `data`."""
    with language(lang or current()):
        given = {
            name: v for name, v in {"k": k, "where": where, "seed": seed}.items() if v is not None
        }
        if labels is not None or (options.get("columns") or {}).get("label"):
            given["pin_labels"] = True
        study = load_study(study, {**given, **(settings or {})})
        check_sections(study.sections)
        day = as_date(as_of)
        with session_for(data, options) as session:
            announce(t("Reading the records"))
            records = read(session, data, first_request(study), read_options(options))
            links = read_links(session, labels, edges, options)
            ledger = Ledger.of(study, records, session.engine.dialect)
            settled = settle(session.engine, study, ledger, labels is not None)
            study = settled.study
            span = span_of(session.engine, ledger) if study.records == "ledger" else None
            window = span and fitting_window(span, day, study.window)
            division = divide(session, study, ledger, window, links)
            run = Run(
                session,
                study,
                ledger,
                links,
                span,
                division,
                settled.fates,
                settled.notes,
                simulated,
                day,
            )
            return Result(run, build_sections(run))


def score(
    model: Model | str | PathLike[str],
    data: Any,
    *,
    as_of: date | str | None = None,
    edges: Any = None,
    lang: str | None = None,
    **options: Unpack[Options],
) -> Result:
    """Put the customers in `data` in the segments of a frozen model."""
    model = load_model(model)
    with language(lang or model.language), session_for(data, options) as session:
        day = as_date(as_of)
        announce(t("Reading the records"))
        records = read(
            session, data, later_request(model.study, model.columns), read_options(options)
        )
        links = read_links(session, None, edges, options)
        ledger = Ledger.of(model.study, records, session.engine.dialect)
        study = available(model.study, ledger)
        span = span_of(session.engine, ledger) if model.window else None
        window = span and model.window and scoring_window(span, day, model.window)
        division = apply_model(session, model, study, ledger, window, links)
        run = Run(session, study, ledger, links, span, division, as_of=day)
        return Result(run, build_sections(run))
