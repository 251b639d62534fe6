"""Why this many segments, and how firm each one is."""

from segmentry.figures import Figure
from segmentry.language import t
from segmentry.sections import charts
from segmentry.sections.parts import Chart, Run, Section, Table


def build(run: Run) -> Section | None:
    clustering = run.division.clustering
    if not clustering or not (evidence := clustering.evidence):
        return None
    from segmentry.kmeans.choosing import DEEPEST_VALLEY, LEAST_KINK, LEAST_STABILITY
    from segmentry.kmeans.stability import REFITS

    choice, k = evidence.choice, clustering.k
    sse = {j: found.sse for j, found in choice.curve.items()}
    left = {j: value / sse[1] if sse[1] else 0.0 for j, value in sse.items()}
    stability = {i: float(choice.stability[c]) for c, i in run.division.ids.items()}
    paint = charts.colours(run.model)
    blocks: list[str | Table | Chart] = [
        _reason(run, k),
        t(
            "Natural groups show a sharp bend in the curve (at least {least:g}; here {kink}) and a "
            "thin gap between every two segments (at most {most:g}; here {valley}). The "
            "silhouette, from 0 for blurred to 1 for distinct, is {width:.2f} ± {error:.2f}.",
            least=LEAST_KINK,
            kink=Figure(min(choice.kink, 999)),
            most=DEEPEST_VALLEY,
            valley=Figure(choice.valley),
            width=evidence.silhouette.mean,
            error=evidence.silhouette.error,
        ),
        Chart(
            t("Differences left within segments"),
            charts.curve(
                left, k, t("Number of segments"), charts.axis(share=True, rangemode="tozero")
            ),
            260,
            half=True,
        ),
    ]
    if evidence.silhouettes:
        plot = charts.curve(
            evidence.silhouettes, k, t("Number of segments"), charts.axis(rangemode="tozero")
        )
        blocks.append(Chart(t("Silhouette"), plot, 260, half=True))
    bars = charts.bars(
        list(run.model.names.values()),
        {t("Stability"): [round(stability[i], 3) for i in run.model.names]},
        charts.axis(share=True, range=[0, 1]),
        [list(paint.values())],
    )
    blocks += [
        t(
            "Stability is how much of a segment comes back when the fit is repeated on {refits} "
            "resamples of the data. From {least:.0%} up, a segment is firm.",
            refits=REFITS,
            least=LEAST_STABILITY,
        ),
        Chart(t("Stability"), bars, 50 + 34 * k),
    ]
    if evidence.sse:
        blocks.append(_starts(run, evidence.sse))
    figures = {
        "kink": choice.kink,
        "valley": choice.valley,
        "range_too_short": choice.range_too_short,
        "sse_by_k": sse,
        "silhouette": evidence.silhouette.mean,
        "silhouette_error": evidence.silhouette.error,
        "silhouette_by_k": evidence.silhouettes,
        "sse": evidence.sse,
    }
    return Section("evidence", t("Why {k} segments, and how firm they are", k=k), blocks, figures)


def _reason(run: Run, k: int) -> str:
    if run.study.k != "auto":
        return t("The number of segments was set to {k}.", k=k)
    clustering = run.division.clustering
    if clustering and clustering.grades:
        return t("There is one segment for each of the {k} grades.", k=k)
    if run.study.start == "canopy":
        return t("Canopy found {k} groups, and that set the number of segments.", k=k)
    if run.study.choose_k != "verdict":
        return t("The {rule} rule chose {k} segments.", rule=run.study.choose_k, k=k)
    return {
        "natural": t("At {k} segments the groups are clearly apart, and more add little.", k=k),
        "constructed": t(
            "No number of segments gives separate groups, so this is the finest division, up to "
            "six, in which every segment is firm and large enough to act on."
        ),
    }.get(run.model.verdict, t("No division was firm, so this is the simplest useful one."))


def _starts(run: Run, sse: dict[str, float]) -> Table:
    titles = {
        "random": t("Random starts, on average"),
        "start": t("This study's start ({start})", start=run.study.start),
        "refined": t("After refining"),
    }
    best = min(sse.values())
    return Table(
        t("How close the fit is (lower is better)"),
        [t("Search"), t("Sum of squared distances"), t("Above the best")],
        [
            [titles[key], Figure(v), Figure(round(v / best - 1, 4) if best else 0, "share")]
            for key, v in sse.items()
        ],
        folded=True,
    )
