"""The columns that could play the customer, the date and the order, by headers and by values.

Each function gives tiers of candidates, from the surest to the vaguest.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from math import comb

from segmentry.meaning.vocabulary import header_says, id_is
from segmentry.reading.preview import Sampled
from segmentry.sql.parsing import simplified

Tier = list[Sampled]

_ENOUGH = 10
"""Fewer values than this show nothing about a column."""
_ABOUT_PEOPLE = ("customer", "contact", "holder")


def named(columns: Iterable[Sampled], *topics: str, unless: str | None = None) -> Tier:
    """The columns whose headers have a word of each topic."""
    return [
        column
        for column in columns
        if all(header_says(column.header, topic) for topic in topics)
        and not (unless and header_says(column.header, unless))
    ]


def preferring(tier: Tier, test: Callable[[Sampled], object]) -> Tier:
    """Those that pass the test, or all of them if none does."""
    return list(filter(test, tier)) or tier if len(tier) > 1 else tier


def unqualified(tier: Tier, topic: str) -> Tier:
    """Without a header whose brackets change its sense, as in "Amount (tax)"."""
    qualified = named((c for c in tier if re.search(r"[(\[（【]", c.header)), topic)
    return [column for column in tier if column not in qualified]


def customer_tiers(listed: Sequence[Tier], free: Tier, is_table: bool) -> Iterator[Tier]:
    own, usual, vague = listed
    about = [c for c in named(free, "customer", unless="not_customer") if c.filled]
    ids = usual or named(about, "id", unless="contact")
    # Two people may have one name.
    yield [column for column in own if not (any(c.filled for c in ids) and _holds_names(column))]
    if is_table:
        yield _narrowed(preferring(usual, lambda c: header_says(c.header, "customer")))
        yield vague
        keys = [*ids, *named(free, "holder", "code", unless="not_customer")]
        yield [c for c in keys if _is_unique(c)][:1]
        return
    yield _narrowed(ids)
    yield vague
    yield _narrowed(preferring(_emails(free), lambda c: c in about))
    others = [c for c in about if _is_varied(c) and (_holds_ids(c) or not c.holds_numbers)]
    yield _narrowed(preferring(others, lambda c: c.share(r"\d") > 0.5))
    for topic in ("contact", "holder"):
        repeating = [c for c in named(free, topic, unless="not_customer") if _repeats(c)]
        yield _narrowed(preferring(repeating, _is_varied))


def ids_by_values(free: Tier) -> Tier:
    """Columns that look like the ids of customers who come back, whatever they are called."""
    ids = _repeating_ids(free)
    orders = [c for date in dates_by_values(free)[:1] for c in ids if _groups_lines(c, date)]
    orders = [c for c in orders if not header_says(c.header, "customer")]
    ids = [c for c in ids if c not in orders and not header_says(c.header, "not_customer", "order")]
    # The lines of an order share their customer, and not their product.
    return _narrowed(preferring(ids, lambda c: any(_determines(o, [c]) for o in orders)))


def orders_by_values(free: Tier, customer: Sampled, date: Sampled) -> Tier:
    """An id whose rows share their customer and their day, whatever it is called."""
    ids = [c for c in _repeating_ids(free) if not header_says(c.header, "not_order", "customer")]
    ids = [c for c in ids if len(c.filled) > 0.9 * len(c.texts) and _determines(c, [customer])]
    ids = [c for c in ids if _groups_lines(c, date) and not _determines(customer, [c])]
    return sorted(ids, key=lambda column: len(column.distinct))[:1]


def _repeating_ids(free: Tier) -> Tier:
    return [
        column
        for column in free
        if not header_says(column.header, "money", "quantity", "status")
        and _repeats(column)
        and _is_varied(column)
        and _holds_ids(column)
        and not dates_by_values([column])
    ]


def _groups_lines(column: Sampled, date: Sampled) -> bool:
    """Whether many rows share a value, and those that do are of one day."""
    days = {pair for pair in zip(column.texts, date.days, strict=True) if pair[0]}
    repeats = len(column.filled) - len(column.distinct)
    return repeats >= _ENOUGH and len(days) - len(column.distinct) <= 0.02 * repeats


def lone_key(free: Tier, is_whole: bool) -> Tier:
    """In a table, the only column of text that differs in every row."""
    texts = (c for c in free if not header_says(c.header, "not_customer") and _is_unique(c))
    keys = [c for c in texts if not c.holds_numbers and not c.holds_dates]
    # Further down, two people may have one name.
    return keys if len(keys) == 1 and (is_whole or not _holds_names(keys[0])) else []


def rival_customers(chosen: Sampled, free: Tier) -> Tier:
    """Other columns that know customers whom the chosen one doesn't, or that see them return."""
    about = named(free, "customer", "id", unless="not_customer")
    names = named(free, "customer", unless="not_customer") if chosen.share("@") > 0.5 else []
    rivals = []
    for other in dict.fromkeys([*about, *_emails(free), *names]):
        only_there = sum(b and not a for a, b in zip(known(chosen), known(other), strict=True))
        comes_back = other in about and _repeats(other) and _is_varied(other) and _is_unique(chosen)
        if only_there > max(_ENOUGH, 0.2 * len(chosen.texts)) or comes_back:
            rivals.append(other)
    if len(chosen.distinct) <= min(_ENOUGH, len(chosen.filled) / _ENOUGH):
        # So few may be cashiers, accounts in the books, or kinds of customer.
        people = (named(free, topic, unless="not_customer") for topic in _ABOUT_PEOPLE)
        many = [c for c in chain(*people) if _is_varied(c) and _repeats(c) and not c.holds_dates]
        rivals += [c for c in many if len(c.distinct) > 3 * len(chosen.distinct)]
    if _holds_names(chosen):
        # Two people may have one name, and then their cards tell them apart.
        cards = [c for c in named(free, "holder", unless="not_customer") if _holds_ids(c)]
        cards = [c for c in cards if _repeats(c) and _determines(c, [chosen])]
        rivals += [c for c in cards if len(c.distinct) > len(chosen.distinct)]
    return list(dict.fromkeys(rivals))


def known(column: Sampled) -> list[bool]:
    """Whether each cell names somebody."""
    nobody = {text for text in column.distinct if text == "0" or id_is(text, "nobody")}
    return [text is not None and text not in nobody for text in column.texts]


def date_tiers(listed: Sequence[Tier], free: Tier) -> Iterator[Tier]:
    tiers = [unqualified(tier, "other_date") for tier in listed]
    # Beside another date that varies, one day in every row is that of the export.
    stamps = [c for c in chain(*tiers) if len(c.distinct) == 1 and len(c.filled) >= _ENOUGH]
    if stamps and any(len(set(c.days)) > _ENOUGH for c in _purchase_dates(free)):
        tiers = [[column for column in tier if column not in stamps] for tier in tiers]
        free = [column for column in free if column not in stamps]
    if sum(map(len, tiers)) == 1 and not tiers[-1]:
        # If its values are no dates, the reader will say which.
        yield from tiers
    for tier in tiers:
        yield _earliest([column for column in tier if column.holds_dates])
    dates = _purchase_dates(free)
    yield _earliest(named(dates, "order_date"))
    yield _earliest(dates)
    yield from tiers


def _purchase_dates(free: Tier) -> Tier:
    return [c for c in dates_by_values(free) if not header_says(c.header, "other_date")]


def dates_by_values(free: Tier) -> Tier:
    """Digits that could be a date, such as 41729, count only under a header for one."""
    return [
        column
        for column in free
        if column.holds_dates
        and (
            not column.holds_numbers
            or column.share(r"^(19|20)\d\d[01]\d[0-3]\d$") > 0.9
            or re.search("(?i)date|time|dt$|_at$|^created$|日期|时间", column.header)
        )
    ]


def order_tiers(listed: Sequence[Tier], free: Tier, keys: Tier) -> Iterator[Tier]:
    """`keys` are the customer and the date, which all the lines of an order share."""
    for tier in [*listed, named(free, "order", unless="not_order")]:
        tier = [column for column in tier if column.filled]
        tier = preferring(tier, lambda c: _determines(c, keys))
        tier = _fullest(tier)
        tier = preferring(tier, lambda c: re.search("(?i)order|订单|訂單", c.header))
        yield first_of_alike(tier, _same_groups)
    # An id that differs in every row may just number the lines.
    ids = [c for c in named(free, "transaction") if len(c.filled) > 0.9 * len(c.texts) >= _ENOUGH]
    ids = [c for c in ids if _repeats(c) or (named([c], "checkout") and not _has_baskets(keys))]
    yield [column for column in ids if _determines(column, keys)][:1]


def is_reused(order: Sampled, customer: Sampled, date: Sampled) -> bool:
    """Whether its numbers start again, as a till's do each day, so that purchases would merge."""
    rows = {row for row in zip(order.texts, customer.texts, date.days, strict=True) if all(row)}
    owned = {row[:2] for row in rows}
    is_shared = len(owned) > 1.5 * len(order.distinct) >= 3
    return is_shared and len(rows) - len(owned) >= max(_ENOUGH, 0.02 * len(rows))


def _same_values(one: Sampled, other: Sampled) -> bool:
    return one.texts == other.texts and len(one.filled) >= _ENOUGH


def different(tier: Tier) -> Tier:
    """Without empty columns and copies."""
    return first_of_alike(preferring(tier, lambda column: column.filled), _same_values)


def _emails(free: Tier) -> Tier:
    return [c for c in named(free, "contact", unless="not_customer") if c.share("@") > 0.5]


def _narrowed(tier: Tier) -> Tier:
    tier = preferring(tier, lambda column: column.filled)
    tier = preferring(tier, lambda column: "unique" in simplified(column.header))
    tier = preferring(tier, lambda column: not _holds_names(column))
    tier = sorted(tier, key=lambda column: not header_says(column.header, "customer"))
    return first_of_alike(tier, _same_groups)


def _fullest(tier: Tier) -> Tier:
    return preferring(tier, lambda c: len(c.filled) == max(len(other.filled) for other in tier))


def _earliest(tier: Tier) -> Tier:
    """A purchase is dated by its order, where the day of its payment is there as well."""
    tier = preferring(tier, lambda column: not header_says(column.header, "paid_date"))
    tier = preferring(tier, lambda column: not column.holds_numbers)
    return first_of_alike(tier, lambda one, other: one.days == other.days)


def first_of_alike(tier: Tier, alike: Callable[[Sampled, Sampled], bool]) -> Tier:
    """The first of each set of columns that are alike."""
    return [c for at, c in enumerate(tier) if not any(alike(c, other) for other in tier[:at])]


def _same_groups(one: Sampled, other: Sampled) -> bool:
    pairs = set(zip(one.texts, other.texts, strict=True))
    return len(pairs) == len(set(one.texts)) == len(set(other.texts)) >= _ENOUGH


def _determines(column: Sampled, others: Tier) -> bool:
    rows = set(zip(column.texts, *(other.texts for other in others), strict=True))
    return sum(row[0] is not None for row in rows) <= 1.02 * len(column.distinct)


def _has_baskets(keys: Tier) -> bool:
    """Whether a customer's rows share their date and time more often than by chance."""
    if len(keys) < 2:
        return True

    def pairs(values: Iterable[object]) -> int:
        return sum(n * (n - 1) // 2 for n in Counter(values).values())

    rows = [row for row in zip(keys[0].texts, keys[1].texts, strict=True) if row[0]]
    expected = pairs(r[0] for r in rows) * pairs(r[1] for r in rows) / max(comb(len(rows), 2), 1)
    return pairs(rows) > 1.5 * expected + max(3, 0.02 * len(rows))


def _holds_names(column: Sampled) -> bool:
    return column.share(r"[\d@]") < 0.1 or column.share(r"^[^\W\d]+ ") > 0.5


def _holds_ids(column: Sampled) -> bool:
    if column.share(r"^\d+$") > 0.9:
        # A count is mostly small. Ids have one length, or else leave few numbers unused.
        lengths = Counter(map(len, column.filled))
        numbers = [int(text) for text in column.distinct if text.isdecimal()]
        is_dense = len(numbers) > 0.2 * (max(numbers) - min(numbers))
        is_even = max(lengths.values()) > 0.8 * len(column.filled)
        return lengths[1] < len(column.filled) / 2 and (is_dense or is_even)
    return column.share(r"[\d@]") > 0.9 and not (
        column.holds_numbers or column.holds_dates or column.share(r"^\d\d?:\d\d") > 0.5
    )


def _is_unique(column: Sampled) -> bool:
    return len(column.distinct) == len(column.texts) >= _ENOUGH


def _repeats(column: Sampled) -> bool:
    return len(column.distinct) < 0.99 * len(column.filled)


def _is_varied(column: Sampled) -> bool:
    """More than a handful of categories."""
    commonest = max(Counter(column.filled).values(), default=0)
    enough = min(2 * _ENOUGH, len(column.filled) / 5)
    return len(column.distinct) >= enough and commonest < 0.8 * len(column.filled)
