"""Order, names and actions, all from the measured profiles."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, count

from segmentry.engines.duckdb import DuckDB
from segmentry.figures import Figure
from segmentry.language import current, listing, phrase, t
from segmentry.segments.profile import Profile, Profiles
from segmentry.sql.dialect import DUCKDB, Typed, double, real
from segmentry.sql.expressions import Scope
from segmentry.sql.functions import as_number
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Study

NOTABLE = 0.12
"""How far from everyone a feature must lean, or a level's share lie, to be worth a mention."""


@dataclass(frozen=True)
class Named:
    name: str
    action: str


@dataclass(frozen=True)
class Trait:
    """One way in which a segment differs from everyone."""

    feature: str
    strength: float
    words: str
    own: str
    usual: str


def label_of(study: Study, name: str) -> str:
    described = study.features.get(name) or study.scores.get(name)
    if described and described.label:
        return phrase(described.label)
    return phrase(name) if name in (*study.tags, "label") else name


def unit_of(study: Study, name: str) -> str:
    return study.features[name].unit if name in study.features else "number"


def business_order(local: DuckDB, study: Study, profiles: Profiles) -> list[int]:
    """Best first: by the study's `order`, else by revenue per customer, else by size."""
    keys = {}
    for cluster, own in profiles.segments.items():
        scope = _scope(study, own, profiles, None)
        value = float(own.revenue) / max(own.customers, 1)
        if source := next(filter(scope.knows, study.order), None):
            value = local.rows(f"SELECT {double(as_number(scope.value(source)).sql)}")[0][0]
        keys[cluster] = (math.inf if value is None else -value, -own.customers, cluster)
    return sorted(keys, key=keys.__getitem__)


def unknown_names(written: Study, settled: Study) -> list[str]:
    """A note on rules that are passed over for a misspelling, rather than for a missing role."""
    own = [*written.features, *settled.features, *written.scores, *written.tags]
    parts = ("", ".mean", ".overall", ".rank", ".z")
    known = ["share", "grade", "history", *written.lists, *(n + p for n in own for p in parts)]
    spellings = set(map(simplified, known))
    sources = [*written.order, *(rule.when for rule in written.names)]
    unknown = {n: None for s in sources for n in parse(s).names if simplified(n) not in spellings}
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
    local: DuckDB,
    study: Study,
    profiles: Profiles,
    grades: Mapping[int, str],
    earlier: Mapping[int, Named],
) -> dict[int, Named]:
    """A different name for each segment. Those of an `earlier` run stay, edits included."""
    named = {i: earlier[i] for i in profiles.segments if i in earlier}
    fresh = [i for i in profiles.segments if i not in earlier]
    # Grades in a user's own words stay as they are: "good" may not be the best of those.
    stated = set(grades.values()) <= {words[0] for words in study.grades if words}
    titles = {i: phrase(grade) if stated else grade for i, grade in grades.items()}
    for i in fresh:
        own, grade = profiles.segments[i], grades.get(i)
        notable = [x for x in traits(study, own, profiles.everyone)[:2] if x.strength >= NOTABLE]
        described = _by_grade(titles[i], notable) if grade else _by_traits(notable)
        ruled = _by_rules(local, study, _scope(study, own, profiles, grade))
        named[i] = Named(ruled.name or described.name, ruled.action or described.action)
    unique, used = dict(named), {other.name for other in earlier.values()}
    for i in fresh:
        plain = named[i]
        twins = [profiles.segments[j] for j in named if j != i and named[j].name == plain.name]
        base = _qualified(study, plain.name, profiles.segments[i], twins)
        name = next(n for n in chain([base], (f"{base} {n}" for n in count(2))) if n not in used)
        used.add(name)
        unique[i] = Named(name, plain.action)
    return unique


def traits(study: Study, own: Profile, everyone: Profile) -> list[Trait]:
    """The clustered features of a segment, the most distinctive first."""
    found = []
    for name in study.clustered:
        if name in own.numbers and not math.isnan(own.numbers[name].lean):
            spread, usual, unit = own.numbers[name], everyone.numbers[name], unit_of(study, name)
            # Where the medians agree, as they do for a rare event, the means tell them apart.
            own_text, usual_text = (str(Figure(part.median, unit)) for part in (spread, usual))
            if spread.median == usual.median:
                own_text = t("{value} on average", value=Figure(spread.mean, unit))
                usual_text = str(Figure(usual.mean, unit))
            words = _words(study, name, spread.lean > 0.5)
            found.append(Trait(name, abs(spread.lean - 0.5), words, own_text, usual_text))
        elif own.categories.get(name) and own.customers:
            shares = {
                level: (
                    n / own.customers,
                    everyone.categories[name][level] / everyone.customers,
                )
                for level, n in own.categories[name].items()
            }
            level = max(shares, key=lambda level: shares[level][0] - shares[level][1])
            here, usually = shares[level]
            words = t("{feature} {level}", feature=label_of(study, name), level=level)
            texts = (str(Figure(share, "share")) for share in (here, usually))
            found.append(Trait(name, (here - usually) / 2 if here > 0.5 else 0, words, *texts))
    return sorted(found, key=lambda trait: -trait.strength)


def _words(study: Study, name: str, high: bool) -> str:
    feature, label = study.features[name], label_of(study, name)
    if high:
        return phrase(feature.high) or t("high {feature}", feature=label)
    return phrase(feature.low) or t("low {feature}", feature=label)


def _comparative(study: Study, name: str, high: bool) -> str:
    """Against namesakes, not everyone: the lesser of two "High spend" is not "low spend"."""
    feature, label = study.features[name], label_of(study, name)
    if high:
        return phrase(feature.high) or t("higher {feature}", feature=label)
    return phrase(feature.low) or t("lower {feature}", feature=label)


def _by_grade(grade: str, notable: list[Trait]) -> Named:
    """A grade may mean credit, risk or anything else, so only its user knows what it calls for."""
    action = t("Apply your rules for “{grade}”, after checking those near a border.", grade=grade)
    signs = [
        t(
            "The clearest sign is {trait} ({own}, against {usual} overall).",
            trait=trait.words,
            own=trait.own,
            usual=trait.usual,
        )
        for trait in notable[:1]
    ]
    return Named(grade, t(" ").join([action, *signs]))


def _by_traits(notable: list[Trait]) -> Named:
    if not notable:
        return Named(
            t("Typical"), t("Give the standard offer, and use them as the baseline in tests.")
        )
    name, first = listing(sorted(trait.words for trait in notable)), notable[0]
    return Named(
        name[0].upper() + name[1:] if current() == "en" else name,
        t(
            "Test an offer built for {trait} ({own}, against {usual} overall).",
            trait=first.words,
            own=first.own,
            usual=first.usual,
        ),
    )


def _by_rules(local: DuckDB, study: Study, scope: Scope) -> Named:
    rules = [rule for rule in study.names if scope.knows(rule.when)]
    if not rules:
        return Named("", "")
    (fits,) = local.rows(f"SELECT {', '.join(scope.condition(rule.when) for rule in rules)}")
    parts = {rule.part: rule for rule, fit in zip(rules[::-1], fits[::-1], strict=True) if fit}
    chosen = [parts[part] for part in dict.fromkeys(r.part for r in rules) if part in parts]
    name = t(" ").join(phrase(rule.name) for rule in chosen if rule.name)
    return Named(name, next((phrase(rule.action) for rule in chosen if rule.action), ""))


def _qualified(study: Study, name: str, own: Profile, twins: list[Profile]) -> str:
    """Add the feature on which this segment lies farthest beyond all its namesakes."""
    gaps = []
    for feature in study.clustered:
        if twins and feature in own.numbers:
            lean, others = own.numbers[feature].lean, [p.numbers[feature].lean for p in twins]
            gaps += [(lean - max(others), feature, True), (min(others) - lean, feature, False)]
    options = [
        (gap, _comparative(study, feature, high))
        for gap, feature, high in gaps
        if gap > 0 and _words(study, feature, high).lower() not in name.lower()
    ]
    return t("{name}, {detail}", name=name, detail=max(options)[1]) if options else name


def _scope(study: Study, own: Profile, profiles: Profiles, grade: str | None) -> Scope:
    """What a naming rule may mention."""
    everyone = profiles.everyone
    numbers = {"share": own.customers / everyone.customers}
    numbers |= {"history": profiles.days} if profiles.days else {}
    for name, spread in own.numbers.items():
        numbers |= {name: spread.median, f"{name}.overall": everyone.numbers[name].mean}
        numbers |= {f"{name}.{part}": getattr(spread, part) for part in ("mean", "rank", "z")}
    columns = {
        name: Typed(double("NULL") if math.isnan(value) else real(value), "real")
        for name, value in numbers.items()
    }
    texts = {
        n: max(levels, key=levels.__getitem__) for n, levels in own.categories.items() if levels
    }
    texts |= {"grade": grade} if grade else {}
    columns |= {name: Typed(DUCKDB.text(text), "text") for name, text in texts.items()}
    return Scope(DUCKDB, columns, study.lists)
