"""The words for a customer table's columns and cells, and conditions written in those words."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from segmentry.app import wording
from segmentry.figures import Figure
from segmentry.language import t
from segmentry.model import Model
from segmentry.study.wording import label_of, unit_of

FORECAST = {"buy_chance": "share", "expected_spend": "money"}
"""The forecast's columns, and their units."""

_JOINING = {"并且": "and", "且": "and", "或者": "or", "或": "or"}
_QUOTED = r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”|`[^`]*`"""
_COMPARED = r"(?P<sign>\s*[<>=!≥≤≠＜＞＝]+\s*)(?P<number>\d+(,\d{3})*(\.\d+)?)(?P<percent>[%％])?"


@dataclass(frozen=True)
class Columns:
    model: Model

    def label(self, name: str) -> str:
        study = self.model.study
        own = {
            "segment": t("Segment"),
            "previous_segment": t("Segment before"),
            "buy_chance": t("Chance to buy") if study.revenue else t("Chance to travel"),
            "expected_spend": t("Expected spend") if study.revenue else t("Expected trips"),
            "margin": t("Margin"),
            "outlier": t("Outlier"),
            "clipped": t("Beyond the range"),
            "pinned": t("Labelled"),
            "doubtful": t("Doubtful label"),
        }
        if name in study.keys or name in ("label", *study.tags):
            return wording.heading(name)
        for feature, column in self.model.inputs.items():
            if column == name:
                return t("{feature} (with companions')", feature=label_of(study, feature))
        return own.get(name) or label_of(study, name)

    def meaning(self, name: str) -> str:
        """What a column says, where its label is a term of ours."""
        return {
            "margin": t("How firmly they belong: 0 on their segment's border, 1 at its centre."),
            "outlier": t("Far beyond the rest on some feature."),
            "clipped": t("One of their values is so extreme that it was capped for clustering."),
        }.get(name, "")

    def cell(self, name: str, value: Any) -> str | Figure:
        if name == "previous_segment":
            return t("New") if value is None else self.model.names.get(value, str(value))
        if isinstance(value, bool):
            return t("Yes") if value else "–"
        if isinstance(value, str) or name in self.model.study.keys:
            return str(value)
        unit = self._unit(name)
        return Figure(value, "exact" if unit == "money" else unit)

    @property
    def example(self) -> str:
        """A condition on these customers."""
        name = self.model.study.clustered[-1]
        return f"{self.label(name)} > {'50%' if self._unit(name) == 'share' else 100}"

    def condition(self, text: str, names: Collection[str]) -> str:
        """A condition as the command takes it, from one with labels and figures as they are shown.

        "Net spend > 1,000 and Chance to buy < 30%" is "monetary > 1000 and buy_chance < 0.3".
        """
        labelled = {self.label(name).lower(): name for name in names}
        known = labelled | {name.lower(): name for name in names}
        words = "|".join(map(re.escape, sorted(filter(None, known), key=len, reverse=True)))
        word = rf"(?<![a-z_])(?P<word>{words})(?![a-z0-9_(])({_COMPARED})?"

        def replaced(found: re.Match[str]) -> str:
            if found["joining"]:
                return f" {_JOINING[found['joining']]} "
            typed = found["word"] or ""
            if not (name := typed if typed in names else known.get(typed.lower())):
                return found[0]
            number = (found["number"] or "").replace(",", "")
            if found["percent"]:
                is_share = self._unit(name) == "share"
                number = f"{Decimal(number) / 100:f}" if is_share else f"{number}%"
            return f"{name if name.isidentifier() else f'`{name}`'}{found['sign'] or ''}{number}"

        pattern = f"{_QUOTED}|{word}|(?P<joining>{'|'.join(_JOINING)})"
        return re.sub(pattern, replaced, text, flags=re.IGNORECASE)

    def _unit(self, name: str) -> str:
        return FORECAST.get(name) or unit_of(self.model.study, name)
