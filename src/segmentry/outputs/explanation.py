"""An explanation, in words."""

from collections.abc import Iterator

from segmentry.figures import Figure
from segmentry.language import listing, t
from segmentry.model import Model
from segmentry.outputs.terminal import print_table, say
from segmentry.report.parts import Table
from segmentry.segments.explanation import Explanation, Pull, can_rise
from segmentry.segments.what_if import Change
from segmentry.study.wording import label_of, unit_of


def print_explanations(model: Model, explanations: list[Explanation]) -> None:
    for index, found in enumerate(explanations):
        if index:
            say("\n")
        for at, block in enumerate(explanation_blocks(model, found)):
            print_table(block) if isinstance(block, Table) else say(block, "" if at else "bold")


def explanation_blocks(model: Model, found: Explanation) -> Iterator[str | Table]:
    """The sentences and the table of one explanation. An empty one parts two paragraphs."""
    segment, rival = found.segment, found.runner_up
    who = listing(found.keys.values())
    yield t(
        "{customer} is in segment {id}, {name}.", customer=who, id=segment.id, name=segment.name
    )
    yield t("What to do: {action}", action=segment.action)
    if found.rule:
        yield t("They meet the rule: {condition}", condition=found.rule)
    elif found.pinned:
        yield t("Their label pins them there, whatever their features say.")
    if found.outlier:
        yield t("They are an outlier: far beyond the rest on some feature.")
    if rival:
        yield t(
            "The runner-up is {name}. The margin is {margin:.2f}, where 0 is on the border and "
            "1 is on the centre.",
            name=rival.name,
            margin=found.margin,
        )
        yield ""
        yield _pulls(model, found.pulls, segment.name, rival.name)
    if not can_rise(model):
        return
    yield ""
    if found.changes:
        smallest = _change(model, found.changes[0])
        yield t("The smallest change that reaches a better segment: {change}", change=smallest)
        for other in found.changes[1:3]:
            yield t("Or: {change}", change=_change(model, other))
    elif segment.id == model.segments[0].id:
        yield t("This is already the best segment.")
    elif not found.pinned:
        yield t("No change in one feature alone reaches a better segment.")


def _pulls(model: Model, pulls: list[Pull], own: str, rival: str) -> Table:
    total = sum(abs(pull.pull) for pull in pulls) or 1
    rows: list[list[str | Figure]] = [
        [
            _label(model, pull.feature),
            _value(model, pull),
            own if pull.pull >= 0 else rival,
            Figure(round(abs(pull.pull) / total, 2), "share"),
        ]
        for pull in pulls
    ]
    return Table("", [t("Feature"), t("Their value"), t("Speaks for"), t("Weight")], rows)


def _label(model: Model, name: str) -> str:
    label = label_of(model.study, name)
    return t("{feature} (with companions')", feature=label) if name in model.inputs else label


def _value(model: Model, pull: Pull) -> str:
    if isinstance(pull.value, str):
        return pull.value
    return (
        t("empty")
        if pull.value is None
        else str(Figure(pull.value, unit_of(model.study, pull.feature)))
    )


def _change(model: Model, change: Change) -> str:
    unit = unit_of(model.study, change.feature)
    return t(
        "{feature} from {value} to {needed}, for {segment}.",
        feature=_label(model, change.feature),
        value=Figure(change.value, unit),
        needed=f"{change.needed * 100:.6g}%" if unit == "share" else f"{change.needed:,.15g}",
        segment=change.segment.name,
    )
