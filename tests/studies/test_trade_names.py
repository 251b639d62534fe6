"""Every built-in name of the trade studies is true of its members, whatever the data's shape."""

import pytest
import trade_records as made
from trade_records import Shape

import segmentry
from segmentry.study import load_study

BARE = {"sections": [], "backtest": False}
SLACK = 1.01
"""Thresholds are rounded to three digits."""


def above(column, times=1):
    return lambda c: c[column] * SLACK >= times * c[column].mean()


def below(column):
    return lambda c: c[column] <= c[column].mean() * SLACK


def holds(condition):
    return lambda c: c.eval(condition)


def often_dangerous(c):
    return (c.dangerous >= 3) & above("dangerous_rate", 1.5)(c)


def often_opened(c):
    return (c.openings >= 5) & above("opening_rate", 1.5)(c)


def ordinary(c):
    danger, opened = (c[n] > 1.5 * SLACK * c[n].mean() for n in ("dangerous_rate", "opening_rate"))
    return ~(danger & (c.dangerous >= 3) | opened & (c.openings >= 5))


def riskier_than_most(c):
    rates = c[["opening_rate", "dangerous_rate"]]
    return (rates * SLACK > rates.quantile(0.5, interpolation="lower")).any(axis=1)


FREQUENT, SELDOM, DEAR, CHEAP = (f(n) for n in ("frequency", "discount") for f in (above, below))
OVERDUE = holds("recency > 2 * usual_gap")
BUSINESS = [holds("trips >= 3 and high_speed > 0.5"), above("invoice")]
HOLIDAY, LARGE, SMALL = map(
    holds, ["holiday >= 0.5", "current_value >= 0.5", "current_value < 0.5"]
)
RISING, FLAT = holds("potential_value >= 0.45"), holds("potential_value <= 0.55")
RETAIL = holds("sold_to_passengers >= 0.5")

# What each name means, written apart from the study files.
MEANINGS = {
    "air-passengers": {
        "Stars at risk": [FREQUENT, DEAR, OVERDUE],
        "Stars": [FREQUENT, DEAR],
        "Fading commuters": [FREQUENT, OVERDUE],
        "Low-fare commuters": [FREQUENT, CHEAP],
        "Premium occasionals": [SELDOM, DEAR],
        "Budget occasionals": [SELDOM, CHEAP],
        "Frequent flyers": [FREQUENT],
        "Premium flyers": [DEAR],
        "Low-fare flyers": [CHEAP],
        "Occasional flyers": [SELDOM],
        "Recent flyers": [below("recency")],
        "Not flown lately": [above("recency")],
    },
    "cargo-agents": {
        "High risk: dangerous goods (unconfirmed)": [often_dangerous],
        "High risk: often opened (unconfirmed)": [often_opened],
        "High risk (unconfirmed)": [lambda c: often_dangerous(c) | often_opened(c)],
        "No findings so far (unconfirmed)": [holds("openings + dangerous == 0")],
        "Little evidence (unconfirmed)": [holds("pieces < 100")],
        "Low risk (unconfirmed)": [below("opening_rate"), below("dangerous_rate")],
        "Ordinary risk (unconfirmed)": [ordinary],
        "Higher risk than most (unconfirmed)": [riskier_than_most],
        "Mixed record (unconfirmed)": [],
    },
    "energy-customers": {
        "Key accounts (I)": [LARGE, RISING],
        "Accounts to strengthen (II)": [LARGE, FLAT],
        "Growth prospects (III)": [SMALL, RISING],
        "Low priority (IV)": [SMALL, FLAT],
        "Larger accounts": [LARGE],
        "Smaller accounts": [SMALL],
    },
    "rail-passengers": {
        "Premium business travellers": [*BUSINESS, holds("premium >= 0.5")],
        "Insured business travellers": [*BUSINESS, holds("insurance >= 0.5")],
        "Business travellers": BUSINESS,
        "Commuters": [holds("trips >= 8 and trips_a_week >= 1 and trips >= 4 * routes")],
        "Holiday travellers, major cities": [HOLIDAY, holds("major_city >= 0.5")],
        "Holiday travellers, smaller cities": [HOLIDAY, holds("major_city < 0.5")],
        "Holiday travellers": [HOLIDAY],
        "Frequent high-speed travellers": BUSINESS[:1],
        "Invoiced travellers": [holds("invoice >= 0.5")],
        "Premium-seat travellers": [holds("premium >= 0.5")],
        "Insured travellers": [holds("insurance >= 0.5")],
        "Conventional-train travellers": [holds("high_speed <= 0.5")],
        "Occasional travellers": [holds("trips <= 2")],
        "Balanced travellers": [holds("holiday <= 0.5 and invoice <= 0.5")],
    },
    "ticket-agents": {
        "Idle": [holds("tickets_sold == 0")],
        "Larger": [lambda c: c.tickets_sold >= c.tickets_sold.median()],
        "Large": [lambda c: above("tickets_sold")(c) | above("market_share")(c)],
        "Small": [below("tickets_sold")],
        "Medium": [lambda c: c.tickets_sold.rank(pct=True, method="max").between(0.09, 1)],
        "Assorted": [],
        "international": [holds("international_share >= 0.5")],
        "domestic": [holds("international_share < 0.5")],
        "high-fare": [above("mean_price")],
        "wholesalers": [holds("sold_to_agents >= 0.5")],
        "travel management companies": [RETAIL, holds("returning_passengers >= 0.25")],
        "online distributors": [RETAIL, holds("passengers >= 50 and returning_passengers < 0.25")],
        "retailers": [RETAIL],
        "agents": [],
    },
}
RECORDS = {
    "air-passengers": (made.flights, "leaving", ["at risk", "Fading"]),
    "cargo-agents": (made.cargo, "dangerous", ["High risk: dangerous goods"]),
    "energy-customers": (made.energy, "plant", []),
    "rail-passengers": (made.rail, "business", ["usiness"]),
    "ticket-agents": (made.tickets, "corporate", ["travel management"]),
}
"""Each study's records, a kind that one shape lacks, and the names that belong to that kind."""

SHAPES = {
    "plain": {},
    "dense": {"pace": 2.5},
    "sparse": {"pace": 0.4},
    "short": {"days": 100, "pace": 2},
    "long": {"days": 900, "pace": 0.7},
    "hundredfold": {"spread": 1.2},
    "absent": {},
}


def meaning_of(study, name):
    """The tests of each rule's name that this one holds, the longest first."""
    tests = []
    for words in sorted(MEANINGS[study], key=len, reverse=True):
        if words in (name.partition(",")[0] if study == "ticket-agents" else name):
            name, tests = name.replace(words, ""), tests + MEANINGS[study][words]
    return tests


@pytest.mark.parametrize("study", MEANINGS)
def test_every_built_in_name_has_its_meaning_here(study):
    assert {rule.name for rule in load_study(study).names} - {""} == MEANINGS[study].keys()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("study", MEANINGS)
def test_names_are_true_of_their_members(study, shape):
    make, kind, its_names = RECORDS[study]
    seed, without = list(SHAPES).index(shape), kind if shape == "absent" else ""
    records = make(Shape(seed, without=without, **SHAPES[shape]))
    result = segmentry.fit(study, records, settings=BARE)
    customers, segments = result.customers, result.model.segments
    claims = 0
    for segment in segments:
        met = customers["segment"] == segment.id
        size, tests = met.sum(), meaning_of(study, segment.name)
        for test in tests:
            met &= test(customers)
        assert met.sum() >= 0.9 * size, segment.name
        assert not (without and any(words in segment.name for words in its_names))
        assert segment.name.count("(") <= 1
        claims += bool(tests)
    assert claims >= len(segments) / 2
    assert len({segment.action for segment in segments}) == len(segments)
