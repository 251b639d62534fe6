"""What each name claims of a customer, and for how many of the segment's members it is true."""

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.model import Segment
from segmentry.report.parts import Section, Table
from segmentry.study.settings import LEAST_TRUE


def build(run: Findings) -> Section | None:
    claimed = [(s, s.claim) for s in run.model.segments if s.claim and s.id in run.claims]
    if not claimed:
        return None
    failing = [s for s, claim in claimed if not claim.holds(run.claims[s.id])]
    notice = t(
        "These names are no longer true of enough of their members: {names}. Rename them, or fit "
        "afresh, before you act on them.",
        names=listing(
            t("“{name}” (true of {share})", name=s.name, share=_share(run.claims[s.id]))
            for s in failing
        ),
    )
    lead = t(
        "A name is given only if it is true of at least {least} of its members.",
        least=Figure(LEAST_TRUE, "share"),
    )
    if run.window:
        lead = t(" ").join([lead, t("It speaks of the period measured, and of nothing before.")])
    at_fit = [] if run.is_fit else [t("At the fit")]
    table = Table(
        t("What the name says"),
        [t("Segment"), t("What the name says"), t("True of"), *at_fit],
        [
            [
                s.name,
                _sentence(run, claim.text),
                _share(run.claims[s.id]),
                *([_share(claim.share)] if at_fit else []),
            ]
            for s, claim in claimed
        ],
        folded=run.is_fit and not failing,  # the first screen has said it
    )
    blocks: list[str | Table] = [notice, lead, table] if failing else [lead, table]
    figures = {"no_longer_true": [s.id for s in failing]}
    return Section("names", t("What the names mean"), [*blocks], figures, notice if failing else "")


def claim_line(run: Findings, segment: Segment) -> str:
    """What stands under a name on the first screen. It is empty where the name claims nothing."""
    if not (segment.claim and segment.id in run.claims):
        return ""
    text, share = _sentence(run, segment.claim.text), _share(run.claims[segment.id])
    return t("{claim}. True of {share}.", claim=text, share=share)


def _sentence(run: Findings, text: str) -> str:
    """A table's claim begins with the user's own column, which keeps its spelling."""
    return text[:1].upper() + text[1:] if run.study.records == "ledger" else text


def _share(share: float) -> Figure:
    """Rounded down, so that one just short of the limit doesn't seem to reach it."""
    return Figure(int(share * 100 + 1e-9) / 100, "share")
