"""A study's naming rules, tried on a sample of each segment's members."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.session import Session
from segmentry.features.comeback import FEATURES, Comeback
from segmentry.language import phrase
from segmentry.segments.assignment import Assignment
from segmentry.segments.claims import (
    placeholders,
    shares_meeting,
    with_values,
    worded,
)
from segmentry.segments.descriptions import telling_traits
from segmentry.segments.members import Members, Piece, sample_everyone, sample_members
from segmentry.segments.profile import Profiles
from segmentry.segments.references import (
    References,
    references,
    segment_figures,
    segment_scope,
    wanted_references,
)
from segmentry.sql.expressions import Scope
from segmentry.study import Study
from segmentry.study.settings import NameRule


@dataclass(frozen=True)
class NamingRules:
    """A study's naming rules, with all that is needed to try them on each segment."""

    local: DuckDB
    study: Study
    profiles: Profiles
    references: References
    conditions: dict[str, str]
    """Each claim that these features allow, with its reference values written in."""
    segments: dict[int, Members]
    everyone: Members
    facts: dict[int, set[str]]
    """The claims that are true of every member, sampled or not."""
    comeback: Comeback | None

    def apply(self, i: int, grade: str | None) -> tuple[list[Piece], str]:
        """The first rule of each part that fits, as long as the whole name stays true."""
        own, profile = self.segments[i], self.profiles.segments[i]
        figures = {} if profile.is_small else segment_figures(self.study, profile)
        figures |= self.references.texts
        fitting = self._fitting(i, grade)
        pieces, actions = list[Piece](), []
        for part in dict.fromkeys(rule.part for rule in self.study.names):
            for rule in (rule for rule in fitting if rule.part == part):
                piece = self._piece(rule, own)
                if piece.met is None or own.bear_out([*pieces, piece] if rule.name else [piece]):
                    pieces += [piece] if rule.name else []
                    actions += [rule.action] if self._can_word(rule.action, figures) else []
                    break
        return pieces, worded(actions[0], figures) if actions else ""

    def _fitting(self, i: int, grade: str | None) -> list[NameRule]:
        own = self.profiles.segments[i]
        members, values = self.segments[i], {**self.references.values, "comeback": math.nan}
        ids = list(self.profiles.segments)
        values |= {"place": ids.index(i) + 1, "places": len(ids)}
        if self.comeback:
            values["comeback"] = self.comeback.chance(*(members.columns[n] for n in FEATURES))
        scope = segment_scope(self.study, own, self.profiles, grade, values)
        rules = [
            rule
            for rule in self.study.names
            if scope.knows(rule.when)
            and {*rule.tests} <= self.conditions.keys()
            and {*rule.facts} <= self.facts[i]
        ]
        if not rules:
            return []
        (fits,) = self.local.rows(f"SELECT {', '.join(scope.condition(r.when) for r in rules)}")
        return [rule for rule, fit in zip(rules, fits, strict=True) if fit]

    def _piece(self, rule: NameRule, own: Members) -> Piece:
        if not rule.claim:
            return Piece(phrase(rule.name))
        condition = self.conditions[rule.claim]
        says = worded(rule.says, self.references.texts) or condition
        if rule.never:  # true of every member today, but later scores must look again
            condition = f"({condition}) and {self.conditions[rule.facts[-1]]}"
        return Piece(phrase(rule.name), condition, says, own.tests[rule.claim], rule.always)

    def _can_word(self, action: str, figures: Mapping[str, str]) -> bool:
        """Not if it quotes a figure that is withheld or unknown. Other braces are plain text."""
        quoted = [n for n in placeholders(action) if n.partition(".")[0] in self.study.features]
        return bool(action) and all(name in figures for name in quoted)


def naming_rules(
    session: Session,
    study: Study,
    assignment: Assignment,
    profiles: Profiles,
    comeback: Comeback | None,
) -> NamingRules:
    """Work out the reference values, and sample the members with each claim tested on them."""
    engine, usual = session.engine, profiles.everyone
    compared = list({feature: None for feature, _ in wanted_references(study, profiles).values()})
    values = references(
        session.local, study, profiles, sample_everyone(engine, assignment, profiles, compared)
    )
    scope = Scope.of(engine.dialect, assignment.kinds, study.lists)
    constants = {n: value for n, value in values.values.items() if n not in study.own_features}
    written = {test: with_values(test, constants) for rule in study.names for test in rule.tests}
    conditions = {claim: source for claim, source in written.items() if scope.knows(source)}
    tests = {claim: scope.condition(source) for claim, source in conditions.items()}
    features = [*compared, *(FEATURES if comeback else [])]
    for own in profiles.segments.values():
        features += [trait.feature for trait in telling_traits(study, own, usual)]
    segments, everyone = sample_members(
        engine, assignment, profiles, list(dict.fromkeys(features)), tests
    )
    exact = list({fact: None for rule in study.names for fact in rule.facts if fact in tests})
    facts: dict[int, set[str]] = {i: set() for i in segments}
    for i, shares in shares_meeting(engine, assignment, [tests[claim] for claim in exact]).items():
        facts[i] = {claim for claim, share in zip(exact, shares, strict=True) if share == 1}
    return NamingRules(
        session.local, study, profiles, values, conditions, segments, everyone, facts, comeback
    )
