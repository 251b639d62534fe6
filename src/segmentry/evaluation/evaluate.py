"""Every analysis of a segmentation, in order."""

from collections.abc import Callable
from typing import TypeVar

from segmentry.evaluation.backtest import backtest
from segmentry.evaluation.drift import drift, histograms
from segmentry.evaluation.findings import Findings, Origin
from segmentry.evaluation.forecast import outlooks, with_forecast
from segmentry.evaluation.inspection_plan import inspection_plan
from segmentry.evaluation.labels import review_labels
from segmentry.evaluation.later_risk import later_risk
from segmentry.evaluation.prospect_accuracy import prospect_accuracy
from segmentry.evaluation.quadrants import quadrants
from segmentry.evaluation.repeat_travel import repeat_travel
from segmentry.evaluation.routes import routes
from segmentry.evaluation.rules import find_rules
from segmentry.evaluation.scatter import customer_map, scatter_3d
from segmentry.evaluation.segment_mix import segment_mix
from segmentry.evaluation.shares import shares, without_shares
from segmentry.evaluation.small_groups import withhold_small_groups
from segmentry.evaluation.subject import Subject
from segmentry.evaluation.tracking import tracking
from segmentry.evaluation.win_back import win_back
from segmentry.language import t
from segmentry.segments.claims import measure_claims, with_shares
from segmentry.segments.history import History

Finding = TypeVar("Finding")


def evaluate(subject: Subject, origin: Origin, history: History | None) -> Findings:
    """The findings, whose model also has its verdict and what `drift` will compare with."""
    segmentation, study, model = subject.segmentation, subject.study, subject.model
    notes = [*origin.notes, *subject.customers.notes, *segmentation.notes]
    claims = measure_claims(subject.engine, study, segmentation.assignment, model.segments)
    if subject.is_fit:
        model = with_shares(model, claims)
        customers, features = subject.customers, study.clustered
        tenths = subject.store.kept(
            ("histograms", customers.table, *features),
            lambda: histograms(subject.engine, customers, features),
        )
        model = model.but(histograms=tenths)
    evidence = None
    if clustering := segmentation.clustering:
        evidence = clustering.evidence
        choice = evidence.choice
        model = model.but(verdict=choice.verdict)
        if study.k == "auto" and choice.beyond and not clustering.grades:
            notes.append(
                t(
                    "The range searched may be too short: it ends at {most} {most:segment|segments}"
                    ", and there seem to be {count} separate groups. Try --set max_k={count}.",
                    most=study.max_k,
                    count=choice.beyond,
                )
            )

    model = with_forecast(subject, model)

    def if_asked(section: str, analysis: Callable[[Subject], Finding]) -> Finding | None:
        return analysis(subject) if section in study.sections else None

    findings = Findings(
        origin=origin,
        study=study,
        model=model,
        window=segmentation.window,
        reconciliation=subject.customers.reconciliation,
        profiles=without_shares(study, subject.profiles),
        shares=shares(subject),
        notes=notes,
        is_fit=subject.is_fit,
        stability=segmentation.stability,
        claims=claims,
        evidence=evidence,
        lineage=segmentation.lineage,
        network=subject.customers.network,
        tracking=tracking(subject, history) if history else None,
        win_back=win_back(subject),
        drift=drift(subject),
        rules=find_rules(subject),
        labels=review_labels(subject),
        routes=if_asked("routes", routes),
        repeat_travel=if_asked("repeat_travel", repeat_travel),
        inspection_plan=if_asked("inspection_plan", inspection_plan),
        later_risk=if_asked("later_risk", later_risk),
        scatter_3d=if_asked("three_dimensions", scatter_3d),
        quadrants=if_asked("quadrants", quadrants),
        prospect_accuracy=if_asked("prospect_accuracy", prospect_accuracy),
        segment_mix=if_asked("mix", segment_mix),
        empty_cells=if_asked(
            "empty_cells", lambda s: s.store.empty_cells(study, segmentation.window)
        ),
        backtest=backtest(subject),
        outlooks=outlooks(subject, model),
        map=customer_map(subject),
    )
    return withhold_small_groups(findings)
