"""Names that say what a segment buys more of, as long as its members bear them out."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from segmentry.engines.protocol import Engine
from segmentry.figures import LEAST_LEVEL, Figure
from segmentry.language import t
from segmentry.model import Claim
from segmentry.segments.assignment import Assignment
from segmentry.segments.claims import quoted_name, unused_name
from segmentry.segments.members import Members, Piece, sample_members
from segmentry.segments.mix import Mix, measure_mix, mix_of
from segmentry.segments.profile import Profiles
from segmentry.study import Study

CANDIDATES = 4
MOST_COMMON = 0.7
"""To buy little of something describes nobody if more of everyone do."""


def value_of(study: Study, name: str) -> str:
    """The value of the column that a share feature stands for."""
    return study.features[name].level or t("other categories")


def name_by_mix(
    engine: Engine,
    study: Study,
    assignment: Assignment,
    profiles: Profiles,
    earlier: Mapping[int, str],
) -> dict[int, tuple[str, str, Claim | None]]:
    """A name, an action and a claim for each segment that has no `earlier` name."""
    assert study.mix_by
    mix = mix_of(engine, study, assignment, study.mix_by, list(profiles.segments))
    columns = {name: name for name in mix.everyone}
    by_head = measure_mix(engine, assignment.table, columns, "1", list(profiles.segments))
    members, everyone = sample_members(engine, assignment, profiles, list(columns))
    namers = {
        i: _Namer(study, mix, by_head, i, own, everyone)
        for i, own in members.items()
        if i not in earlier
    }
    plainest = [next(namer.options()).words for namer in namers.values()]
    named, used = {}, set(earlier.values())
    for i, namer in namers.items():
        shared = {words for words in plainest if plainest.count(words) > 1}
        options = list(namer.options())
        piece = next(
            (p for p in options if p.words not in used | shared and p.condition), options[0]
        )
        used.add(name := unused_name(piece.words, used))
        claim = None
        if piece.condition:
            claim = Claim(
                text=piece.says, conditions=[piece.condition], share=members[i].share([piece])
            )
        named[i] = name, namer.action(piece), claim
    return named


@dataclass(frozen=True)
class _Namer:
    study: Study
    mix: Mix
    by_head: Mix
    """Each customer counts alike, so that a few very large ones don't hide what the rest buy."""
    segment: int
    members: Members
    everyone: Members

    def options(self) -> Iterator[Piece]:
        """Names that the members bear out, the plainest first. The last claims nothing."""
        candidates = chain(self._heavy(self.mix), self._heavy(self.by_head), self._light())
        yield from (piece for piece in candidates if self.members.bear_out([piece]))
        yield Piece(t("Varied mix"))

    def action(self, piece: Piece) -> str:
        if self.members.size < LEAST_LEVEL:
            return t("Too few to treat as a group: look at each one in the customer table.")
        own, usual = self.mix.segments[self.segment], self.mix.everyone
        leading = [piece.feature] if piece.feature else self.mix.over_bought(self.segment)
        name = leading[0] if leading else max(own, key=own.__getitem__)
        figures = {
            "value": value_of(self.study, name),
            "own": Figure(own[name], "share"),
            "usual": Figure(usual[name], "share"),
        }
        if not leading:
            return t(
                "Send the general offer. Their largest share is {value}: {own}, against {usual} "
                "for everyone.",
                **figures,
            )
        if own[name] < usual[name]:
            return t(
                "Test an introduction to {value}: it is {own} of their total, against {usual} "
                "for everyone.",
                **figures,
            )
        return t(
            "Lead with {value} in offers: it is {own} of their total, against {usual} "
            "for everyone.",
            **figures,
        )

    def _heavy(self, mix: Mix) -> Iterator[Piece]:
        """Values that the members buy more of than `mix` has everyone buy."""
        i, above = self.segment, partial(self._above, mix)
        leading = [name for name in mix.over_bought(i) if self.mix.index(i, name) > 1][:CANDIDATES]
        # A value that says little of the segment must not name it, however many members buy it.
        leading = [name for name in leading if mix.lead(i, name) >= mix.lead(i, leading[0]) / 4]
        for name in leading:
            value, heavy = value_of(self.study, name), above([name])
            if mix.everyone[name] < 1 / 3:  # or it would be nearly true of everyone
                yield above([name], 0.5, t("Mostly {value}", value=value))
            for other in leading[leading.index(name) + 1 :]:
                also = above([other])
                yield Piece(
                    t(
                        "Heavy on {value} and {other}",
                        value=value,
                        other=value_of(self.study, other),
                    ),
                    f"{heavy.condition} and {also.condition}",
                    t("; ").join([heavy.says, also.says]),
                    self.members.meeting([heavy, also]),
                    feature=name,
                )
            yield replace(heavy, words=t("Heavy on {value}", value=value))
            if self.members.size >= LEAST_LEVEL:  # to tell it from a namesake
                least = math.floor(float(np.quantile(self.members.columns[name], 0.08)) * 20) / 20
                words = t("{value} over {share}", value=value, share=Figure(least, "share"))
                yield from [above([name], least, words)] * (least > mix.everyone[name])
        for size in range(2, len(leading) + 1):
            values = [value_of(self.study, name) for name in leading[:size]]
            either = t("{value} or {other}", value=t(", ").join(values[:-1]), other=values[-1])
            yield above(leading[:size], words=t("Heavy on {value}", value=either))

    def _light(self) -> Iterator[Piece]:
        own, usual = self.by_head.segments[self.segment], self.by_head.everyone
        for name in sorted(own, key=lambda name: own[name] - usual[name])[:2]:
            value, limit = value_of(self.study, name), math.floor(usual[name] * 100) / 100
            is_telling = np.mean(self.everyone.columns[name] < limit) <= MOST_COMMON
            if is_telling and self.mix.index(self.segment, name) <= 0.5:
                yield Piece(
                    t("Light on {value}", value=value),
                    f"{quoted_name(name)} < {limit}",
                    t(
                        "{value} is under {share} of their total",
                        value=value,
                        share=Figure(limit, "share"),
                    ),
                    self.members.columns[name] < limit,
                    feature=name,
                )

    def _above(self, mix: Mix, names: list[str], least: float = 0.0, words: str = "") -> Piece:
        """Together, these shares are above everyone's, and above `least`."""
        limit = max(least, math.ceil(sum(mix.everyone[n] for n in names) * 100) / 100)
        values = " + ".join(value_of(self.study, name) for name in names)
        return Piece(
            words,
            f"{' + '.join(map(quoted_name, names))} > {limit}",
            t("{value} is over {share} of their total", value=values, share=Figure(limit, "share")),
            np.sum([self.members.columns[name] for name in names], axis=0) > limit,
            feature=names[0],
        )
