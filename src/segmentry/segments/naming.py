"""Order, names and actions. A name is a claim, and is given only where the members bear it out."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from segmentry.engines.duckdb import DuckDB
from segmentry.engines.session import Session
from segmentry.features.comeback import Comeback
from segmentry.language import current, listing, phrase, t
from segmentry.model import Claim
from segmentry.segments.assignment import Assignment
from segmentry.segments.claims import checksum, unused_name
from segmentry.segments.descriptions import Describer
from segmentry.segments.members import Members, Piece
from segmentry.segments.mix_names import name_by_mix
from segmentry.segments.naming_rules import naming_rules
from segmentry.segments.profile import Profiles
from segmentry.segments.references import (
    REFERENCE,
    mentioned,
    number_of,
    segment_scope,
)
from segmentry.segments.traits import NOTABLE, traits
from segmentry.sql.parsing import simplified
from segmentry.study import Study


@dataclass(frozen=True)
class Named:
    name: str
    action: str
    claim: Claim | None = None

    @classmethod
    def measured(cls, name: str, action: str, claim: Claim | None) -> "Named":
        return cls(name, action, claim and claim.but(checksum=checksum(name, action)))


def business_order(local: DuckDB, study: Study, profiles: Profiles) -> list[int]:
    """Best first: by the study's `order`, else by revenue per customer, else by size."""
    keys = {}
    for cluster, own in profiles.segments.items():
        value: float | None = float(own.revenue) / max(own.customers, 1)
        scope = segment_scope(study, own, profiles)
        if source := next(filter(scope.knows, study.order), None):
            value = number_of(local, scope, source)
        keys[cluster] = (math.inf if value is None else -value, -own.customers, cluster)
    return sorted(keys, key=keys.__getitem__)


def unknown_names(written: Study, resolved: Study) -> list[str]:
    """A note on rules that are passed over for a misspelling, rather than for a missing role."""
    own = [*written.features, *resolved.features, *written.scores, *written.tags]
    known = ["share", "revenue_share", "grade", "history", "comeback", "place", "places"]
    known += [*written.lists, *written.thresholds]
    known += [name + part for name in own for part in ("", ".mean", ".rank", ".z")]
    spellings = set(map(simplified, known))
    unknown = {
        name: None
        for name in mentioned(written)
        if simplified(found[1] if (found := REFERENCE.fullmatch(name)) else name) not in spellings
    }
    if not unknown:
        return []
    return [
        t(
            "The order or naming rules that mention {names}, which the study doesn't have, were "
            "passed over. Check the spelling.",
            names=listing(unknown),
        )
    ]


def name_segments(
    session: Session,
    study: Study,
    assignment: Assignment,
    profiles: Profiles,
    grades: Mapping[int, str],
    earlier: Mapping[int, Named],
    comeback: Comeback | None = None,
) -> dict[int, Named]:
    """A different name and action for each segment. Those of an `earlier` run stay."""
    named = {i: earlier[i] for i in profiles.segments if i in earlier}
    fresh = [i for i in profiles.segments if i not in earlier]
    if not fresh:
        return named
    if study.mix_by:
        kept = {i: other.name for i, other in earlier.items()}
        by_mix = name_by_mix(session.engine, study, assignment, profiles, kept)
        return named | {i: Named.measured(*parts) for i, parts in by_mix.items()}
    rules = naming_rules(session, study, assignment, profiles, comeback)
    describer = Describer(study, profiles, rules.segments, rules.everyone)
    # Grades in a user's own words stay as they are: "good" may not be the best of those.
    stated = set(grades.values()) <= {words[0] for words in study.grades if words}
    titles = {i: phrase(grade) if stated else grade for i, grade in grades.items()}
    pieces, actions = {}, {}
    for i in fresh:
        pieces[i], actions[i] = rules.apply(i, grades.get(i))
        if not pieces[i]:
            pieces[i] = [Piece(titles[i])] if i in grades else describer.describe(i)
        if not actions[i] and i in grades:
            # A grade may mean credit, risk or anything else: only its user knows what it calls for.
            advice = t(
                "Apply your rules for “{grade}”, after checking those near a border.",
                grade=titles[i],
            )
            actions[i] = t(" ").join([advice, _set_apart(study, profiles, i)])
    # A comparison can leave two names alike again, so it gets three tries before ranges are given.
    for tell_apart in (*[describer.compare] * 3, describer.delimit):
        names = {i: named[i].name if i in named else _name(pieces[i]) for i in profiles.segments}
        for i in fresh:
            if twins := [j for j in names if j != i and names[j] == names[i]]:
                pieces[i] = tell_apart(i, pieces[i], twins)
    for i in fresh:
        taken = [*earlier.values(), *named.values()]
        name = unused_name(_name(pieces[i]), {other.name for other in taken})
        action = actions[i]
        if not action:
            action = _set_apart(study, profiles, i)
        elif [*actions.values(), *(other.action for other in earlier.values())].count(action) > 1:
            telling = {piece.feature for piece in pieces[i] if piece.feature}
            action = t(" ").join([action, _set_apart(study, profiles, i, telling)])
        if any(action == other.action for other in taken):
            action = t("{label}: {value}", label=name, value=action)
        named[i] = Named.measured(name, action, _claim(pieces[i], describer.segments[i]))
    return named


def _name(pieces: list[Piece]) -> str:
    ruled = t(" ").join(piece.words for piece in pieces if not piece.feature)
    detail = listing(piece.words for piece in pieces if piece.feature)
    if ruled:
        return t("{name}, {detail}", name=ruled, detail=detail) if detail else ruled
    if not detail:
        return t("Others")
    return detail[0].upper() + detail[1:] if current() == "en" else detail


def _claim(pieces: list[Piece], members: Members) -> Claim | None:
    claiming = [piece for piece in pieces if piece.condition]
    if not claiming:
        return None
    return Claim(
        text=t("; ").join(piece.says for piece in claiming),
        conditions=[piece.condition for piece in claiming],
        share=members.share(claiming),
        always=all(piece.always for piece in claiming),
    )


def _set_apart(study: Study, profiles: Profiles, i: int, telling: Collection[str] = ()) -> str:
    """The segment's own figures, where no rule has an action for it alone."""
    own = profiles.segments[i]
    if own.is_small:
        return t("Too few to treat as a group: look at each one in the customer table.")
    found = traits(study, own, profiles.everyone)
    notable = [trait for trait in found if trait.feature in telling]
    notable = notable or [trait for trait in found[:3] if trait.strength >= NOTABLE]
    figures = t("; ").join(
        t("{label} {own} (everyone: {usual})", label=x.label, own=x.own, usual=x.usual)
        for x in notable or found[:2]
    )
    if not figures:
        return t("Nothing that was measured sets them apart.")
    if notable:
        return t("What sets them apart: {figures}.", figures=figures)
    return t("Close to the usual values: {figures}.", figures=figures)
