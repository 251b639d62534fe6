"""The columns that could hold what a customer paid, and those that change what it is worth."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations
from math import isclose, log, sqrt
from operator import neg, sub
from statistics import correlation, linear_regression

from segmentry.meaning.candidates import (
    Tier,
    different,
    first_of_alike,
    named,
    preferring,
    unqualified,
)
from segmentry.meaning.vocabulary import header_says
from segmentry.reading.preview import Sampled

_COMPARED_ROWS = 300
_MOST_STEPS = 12


def amount_tiers(
    listed: Sequence[Tier], free: Tier, customer: Sampled | None, order: Sampled | None
) -> Iterator[Tier]:
    """Two tiers: the usual headers for an amount, and then any header that speaks of money."""
    own, usual, vague = (unqualified(tier, "not_amount") for tier in listed)
    money = [c for c in named(free, "money", unless="not_amount") if c.holds_numbers]
    money = [c for c in money if not is_price(c)]
    sure = list(dict.fromkeys([*own, *usual, *named(money, "paid")]))
    sure += [c for c in named(money, "perhaps_paid") if sure and c not in sure and not is_count(c)]
    for tier in (sure or [c for c in vague if c.holds_numbers], money):
        yield _narrowed(tier, money, free, customer, order)


def sums_by_values(free: Tier) -> Tier:
    """Numbers with cents or a currency, under a header that says nothing else."""
    numbers = [c for c in free if c.holds_numbers]
    priced = [c for c in numbers if c.share(r"[.,]\d\d?\D*$|[$€£¥￥元]") > 0.2]
    costs = [c for c in numbers if header_says(c.header, "charged_cost")]
    others = ("not_amount", "id", "quantity", "contact", "code", "coordinate", "calendar")
    plain = [c for c in numbers if not header_says(c.header, *others) and c.share(r"^\d{10}") < 0.5]
    sums = [c for c in plain if c in priced] or costs or [c for c in plain if not is_count(c)]
    counts = list(filter(is_count, numbers))
    return different(
        preferring(sums, lambda c: not any(_is_factor(c, o, counts) for o in sums[:8]))
    )


def sums_by_arithmetic(free: Tier, quantity: Sampled, price: Sampled) -> Tier:
    """A column that is quantity times price, less one other column or plus one, or both."""
    others = [c for c in free if c not in (quantity, price) and c.holds_numbers]
    steps = [c for c in others if not header_says(c.header, "id", "cost")][:_MOST_STEPS]
    totals = [c for c in steps if not header_says(c.header, "not_amount")]
    tests: list[tuple[int, Callable[..., bool]]] = [
        (2, lambda t, q, p, less, more: _is_cents(t, q * p - abs(less) + more)),
        (1, lambda t, q, p, step: _is_cents(abs(t - q * p), abs(step))),
        (1, lambda t, q, p, off: any(_is_cents(t, q * p * (1 - off / w)) for w in (1, 100))),
    ]
    return [
        total
        for total in totals
        if is_like_product(total, quantity, price)
        and not _holds(lambda t, q, p: _is_cents(t, q * p), total, quantity, price)
        and any(
            _holds(test, total, quantity, price, *chosen)
            for count, test in tests
            for chosen in permutations([c for c in steps if c is not total], count)
        )
    ]


def is_lifetime(column: Sampled, customer: Sampled | None) -> bool:
    """Whether it is a customer's total to date, written on each of their rows."""
    if customer and header_says(column.header, "cumulative"):
        return len(customer.distinct) < 0.9 * len(customer.filled)
    says = header_says(column.header, "lifetime")
    return bool(says and customer and is_constant_within(column, customer))


def is_constant_within(column: Sampled, key: Sampled) -> bool:
    """Whether the rows that share a key nearly always share this value, and enough of them do."""
    groups = [values for values in _grouped(column, key).values() if len(values) > 1]
    return len(groups) >= 3 and sum(len(set(g)) == 1 for g in groups) >= 0.95 * len(groups)


def is_price(column: Sampled) -> bool:
    """Whether its header names a price, and not a total."""
    says_total = header_says(column.header, "paid") or "total" in column.header.lower()
    return header_says(column.header, "price") and not says_total


def is_count(column: Sampled) -> bool:
    numbers = [abs(n) for n in column.numbers if n is not None]
    is_whole = all(n.is_integer() for n in numbers)
    return bool(numbers) and is_whole and sorted(numbers)[len(numbers) // 2] <= 20


def is_like_product(total: Sampled, quantity: Sampled, price: Sampled) -> bool:
    """Whether a column is about quantity times price, give or take a discount or a tax."""
    return _holds(
        lambda t, q, p: 0.3 * abs(q * p) <= abs(t) <= 1.5 * abs(q * p), total, quantity, price
    )


def lacks_sign(total: Sampled, quantity: Sampled, price: Sampled) -> bool:
    """Whether a column is quantity times price, but positive for returns as well."""
    returns = [at for at, count in enumerate(quantity.numbers) if count and count < 0]

    def is_unsigned(t: float, q: float, p: float) -> bool:
        return p > 0 and _is_cents(t, abs(q) * p)

    return all(_holds(is_unsigned, total, quantity, price, rows=rows) for rows in (returns, None))


def grows_with(price: Sampled, quantity: Sampled) -> bool:
    """Whether twice the quantity has about twice the price, as it would if that were a total."""
    rows = [(q, p) for q, p in zip(quantity.numbers, price.numbers, strict=True) if q and p]
    logs = [(log(abs(q)), log(abs(p))) for q, p in rows]
    if len(logs) < 100 or len({q for q, _ in logs}) < 2 or len({p for _, p in logs}) < 2:
        return False
    quantities, prices = zip(*logs, strict=True)
    is_clear = correlation(quantities, prices) * sqrt(len(logs)) > 5
    return is_clear and 0.6 < linear_regression(quantities, prices).slope < 1.4


def is_net_of(refund: Sampled, amount: Sampled, others: Tier) -> bool:
    """Whether the amount is what is left of another column once the refund is taken off."""
    rows = [at for at, value in enumerate(refund.numbers) if value]
    return any(
        _holds(lambda gross, r, net: _close(gross - abs(r), net), other, refund, amount, rows=rows)
        for other in named(others, "money")
    )


def is_net_of_returns(returned: Sampled, total: Sampled, quantity: Sampled, prices: Tier) -> bool:
    """Whether a line's total is for the items that were kept."""
    rows = [at for at, count in enumerate(returned.numbers) if count]
    all_back = [at for at in rows if abs(returned.numbers[at] or 0) == quantity.numbers[at]]

    def is_for_kept(t: float, q: float, back: float, p: float) -> bool:
        return abs(t - (q - abs(back)) * p) < abs(t - q * p)

    return _holds(lambda t: t == 0, total, rows=all_back) or any(
        _holds(is_for_kept, total, quantity, returned, price, rows=rows) for price in prices
    )


def sums_beside_count(total: Sampled, free: Tier) -> Tier:
    """If a total may count items, the columns that look more like money."""
    if not is_count(total) or header_says(total.header, "amount", "paid", "price"):
        return []
    sums = [*named(free, "money", unless="not_amount"), *sums_by_values(free)]
    return [
        column
        for column in dict.fromkeys(sums)
        if column is not total
        and not header_says(column.header, "lifetime", "cumulative")
        and _holds(lambda sum_, count: abs(sum_) > 1.5 * abs(count), column, total)
    ]


def _narrowed(
    tier: Tier, money: Tier, free: Tier, customer: Sampled | None, order: Sampled | None
) -> Tier:
    rivals = list(dict.fromkeys([*tier, *money]))
    if len(rivals) < 2:
        return tier
    # Beside their product, the others are a quantity or a unit price.
    factors = [c for c in free if header_says(c.header, "quantity", "price", "count", "money")]
    for part, whole in permutations(rivals[:8], 2):
        if part in tier and _is_factor(part, whole, factors):
            tier = list(dict.fromkeys(whole if column is part else column for column in tier))
    tier = preferring(tier, lambda column: column.holds_numbers and any(column.numbers))
    if customer:
        tier = preferring(tier, lambda column: not is_constant_within(column, customer))
    tier = preferring(tier, lambda column: header_says(column.header, "paid"))
    tier = preferring(tier, lambda column: named([column], "paid", "customer"))
    tier = preferring(tier, lambda c: not any(_is_paid_instead(o, c, free) for o in tier))
    if order:
        lines = [column for column in rivals if not is_constant_within(column, order)]
        tier = [
            c if c in lines else next((x for x in lines if _adds_up(x, c, order)), c) for c in tier
        ]
    return first_of_alike(tier, lambda one, other: one.numbers == other.numbers)


def _is_paid_instead(paid: Sampled, other: Sampled, free: Tier) -> bool:
    """Whether discounts and taxes lead from `other` to `paid`, or the seller's fees lead back."""
    pairs = enumerate(zip(paid.numbers, other.numbers, strict=True))
    rows = [at for at, (a, b) in pairs if a and b and a != b][:_COMPARED_ROWS]

    def sums(topic: str) -> list[float]:
        columns = [c for c in named(free, topic, unless="rate") if c not in (paid, other)]
        return [sum(abs(c.numbers[at] or 0) for c in columns) for at in rows]

    def explains(steps: Iterable[float]) -> bool:
        gaps = (abs(paid.numbers[at] or 0) - abs(other.numbers[at] or 0) for at in rows)
        fits = [abs(gap - step) < 0.025 for gap, step in zip(gaps, steps, strict=True)]
        return sum(fits) > 0.9 * len(fits)

    added, taken = sums("surcharge"), sums("reduction")
    if explains(map(sub, added, taken)) or explains(map(neg, taken)) or explains(added):
        return True
    return header_says(other.header, "net") and explains(sums("fee"))


def _is_factor(part: Sampled, whole: Sampled, factors: Tier) -> bool:
    # Anything times a column of zeros makes another column of zeros.
    rows = [at for at, value in enumerate(part.numbers) if value]
    return part.numbers != whole.numbers and any(
        _holds(lambda a, b, both: b != 0 and _close(a * b, both), part, other, whole, rows=rows)
        for other in factors
        if other not in (part, whole) and (is_count(other) or is_count(part))
    )


def _adds_up(line: Sampled, total: Sampled, order: Sampled) -> bool:
    lines, totals = _grouped(line, order), _grouped(total, order)
    whole = lines.keys() & totals.keys() - order.cut_values
    fits = [_close(sum(lines[key]), totals[key][0]) for key in whole]
    return sum(fits) > 0.9 * len(fits)


def _grouped(column: Sampled, key: Sampled) -> dict[str, list[float]]:
    groups = defaultdict(list)
    for name, value in zip(key.texts, column.numbers, strict=True):
        if name is not None and value is not None:
            groups[name].append(value)
    return groups


def _holds(test: Callable[..., bool], *columns: Sampled, rows: Sequence[int] | None = None) -> bool:
    """Whether a test of these columns' numbers is true in nine rows of ten."""
    chosen = (range(len(columns[0].texts)) if rows is None else rows)[:_COMPARED_ROWS]
    values = ([column.numbers[at] for column in columns] for at in chosen)
    results = [test(*row) for row in values if None not in row]
    return sum(results) > 0.9 * len(results)


def _close(one: float, other: float) -> bool:
    return isclose(one, other, rel_tol=0.005, abs_tol=0.05)


def _is_cents(one: float, other: float) -> bool:
    return abs(one - other) < 0.025
