"""The command's sentences name its options. In the app they name the control that does the same."""

import re
from collections.abc import Sequence
from dataclasses import replace

from segmentry.app.wording import heading
from segmentry.language import t
from segmentry.report.parts import Chart, Section, Table

_OPTION = re.compile(
    r"""[ ]?(?<![A-Za-z0-9'"“-])(?P<option>--[a-z][a-z-]+|-[ck])(?![a-z0-9-])
    (?:[ ](?:
        (?P<key>[\w.:]+)=(?P<value>"[^"]*"|(?:[\w.,/-]*\w)?)  # as in --set max_k=12
      | (?:FILE|NAME|SQL|文件|表名|查询语句)\b                # what a control asks for anyway
    ))?(?P<space>[ ]?)""",
    re.VERBOSE,
)
_VERB = re.compile(r"\b(pass|add)(?= --[a-z])")
"""An option is passed or added, but a control is used."""


def with_controls(sentence: str) -> str:
    """Such as "Try max_k=12 in “Other settings”." for "Try --set max_k=12."."""

    def replaced(found: re.Match[str]) -> str:
        if not (control := _control(found["option"], found["key"] or "", found["value"] or "")):
            return found[0]
        # Chinese has spaces around an option, but none between its own words.
        before = t(" ") if found[0].startswith(" ") else ""
        after = " " if control[-1].isascii() else t(" ")
        return before + control + (after if found["space"] else "")

    return _OPTION.sub(replaced, _VERB.sub("use", sentence))


def section_with_controls(section: Section) -> Section:
    def reworded(blocks: Sequence[str | Table | Chart]) -> list[str | Table | Chart]:
        return [with_controls(block) if isinstance(block, str) else block for block in blocks]

    return replace(section, blocks=reworded(section.blocks), method=reworded(section.method))


def _control(option: str, key: str, value: str) -> str:
    if option in ("--previous", "--memory"):
        return t("the command's {option}", option=option)
    if option == "--panel":
        return t("the {screen} screen", screen=_named(t("Weights")))
    if not (label := _labels().get(f"{option} {key}")):
        label = _labels().get(option, "")
        if option == "--set" and key:
            entry = key + "=" + value.strip('"')
            return t("{entry} in {control}", entry=entry, control=_named(label))
    if option == "-c" and key:
        field = t("{field} under {control}", field=_named(heading(key)), control=_named(label))
        return field if value else _set_to(field, t("No column"))
    if key == "stray_dates":
        return _set_to(_named(label), t("Keep them") if value == "keep" else t("Leave them out"))
    return label and _named(label)


def _named(label: str) -> str:
    return t("“{label}”", label=label)


def _set_to(control: str, choice: str) -> str:
    return t("{control}, set to {choice}", control=control, choice=_named(choice))


def _labels() -> dict[str, str]:
    """By option, or by option and key."""
    return {
        "-c": t("Columns"),
        "-k": t("Number of segments"),
        "--set": t("Other settings"),
        "--set window": t("Days to measure"),
        "--set inspection.capacity": t("Inspection capacity"),
        "--answer stray_dates": t("Dates far from the rest"),
        "--where": t("Condition"),
        "--as-of": t("As-of date"),
        "--join": t("Joined tables"),
        "--exclude": t("Customers to leave out"),
        "--mix": t("Mix"),
        "--labels": t("Known grades"),
        "--edges": t("Links between customers"),
        "--encoding": t("Encoding"),
        "--sheet": t("Sheet"),
        "--date-format": t("Date format"),
        "--decimal": t("Decimal mark"),
        "--skip-bad-rows": t("Skip unreadable rows"),
        "--table": t("Table"),
        "--query": t("Query"),
        "--name": t("Campaign name"),
        "--segment": t("Segments"),
        "--top": t("Only the top"),
        "--holdout": t("Control group"),
        "--arms": t("Versions"),
        "--from": t("First day"),
        "--to": t("Last day"),
        "--control": t("Name of the control group"),
    }
