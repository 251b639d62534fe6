"""Which columns hold the amount, its parts, the discount, the refund and the currency."""

from dataclasses import replace

from segmentry.language import t
from segmentry.meaning import amounts, candidates
from segmentry.meaning.candidates import Tier, named
from segmentry.meaning.matching import Matching
from segmentry.meaning.vocabulary import currency_in, header_says
from segmentry.questions import Choice, Question
from segmentry.reading.preview import Sampled

_CURRENCY_SIGN = r"[$€£¥￥₹₩₽元円]|[A-Z]{3}|kr|zł|Kč"


def match_money(matching: Matching, is_product: bool) -> None:
    """`is_product` says that the study can make the amount from a quantity and a price."""
    if matching.is_open("amount"):
        _match_amount(matching, is_product)
    amount, order = matching.roles.get("amount"), matching.roles.get("order")
    if is_product and amount and order and amounts.is_constant_within(amount, order):
        # They tell a total that is repeated from lines that cost the same.
        for role in filter(matching.is_open, ("quantity", "price")):
            matching.assign(role, [_factors(matching, role)[:1]])
    if is_product and not amount and matching.is_open("discount"):
        _match_discount(matching)
    if matching.is_open("refund"):
        refunds = [c for c in named(matching.free, "refund") if _holds_money(c)]
        is_net = bool(refunds) and is_already_net(matching, refunds[0])
        if is_net:
            matching.roles["refund"] = None
        else:
            matching.assign("refund", [candidates.different(refunds)])
    if is_product and matching.is_open("refund"):
        _match_returns(matching)
    refund = matching.roles.get("refund")
    if refund and header_says(refund.header, "returned_quantity") and matching.is_open("quantity"):
        matching.assign("quantity", [_factors(matching, "quantity")[:1]])
    if matching.is_open("currency"):
        _match_currency(matching)


def _match_amount(matching: Matching, is_product: bool) -> None:
    customer, order = matching.roles.get("customer"), matching.roles.get("order")
    sure, likely = amounts.amount_tiers(matching.listed("amount"), matching.free, customer, order)
    quantities, prices = (_factors(matching, role) * is_product for role in ("quantity", "price"))
    prices = [column for column in prices if column not in [*sure, *likely]]
    has_parts = bool(quantities and prices)
    unlike: Tier = []
    if has_parts and not sure:
        unlike = [c for c in likely if not amounts.is_like_product(c, quantities[0], prices[0])]
        likely = [column for column in likely if column not in unlike]
        likely = likely or amounts.sums_by_arithmetic(matching.free, quantities[0], prices[0])
    found = [column for column in sure or likely if not amounts.is_lifetime(column, customer)]
    if len(found) == 1 and prices and not quantities and amounts.is_count(found[0]):
        _ask_if_quantity(matching, found[0], prices[0])
    elif len(found) == 1 and has_parts and amounts.lacks_sign(found[0], quantities[0], prices[0]):
        matching.roles |= {"amount": None, "quantity": quantities[0], "price": prices[0]}
        matching.notes.append(
            t(
                "{column} is positive where {quantity} is negative, so the amount is {quantity} ×"
                " {price}.",
                column=found[0].header,
                quantity=quantities[0].header,
                price=prices[0].header,
            )
        )
    elif len(found) == 1 and has_parts and _counts_items(found[0], quantities[0], prices[0]):
        matching.roles |= {"amount": None, "quantity": quantities[0], "price": prices[0]}
        _ask_amount_or_product(matching, found[0], quantities[0], prices[0])
    elif len(found) == 1 and not has_parts and not matching.is_frozen:
        matching.assign("amount", [[*amounts.sums_beside_count(found[0], matching.free), *found]])
    elif found:
        matching.assign("amount", [found])
    elif has_parts:
        matching.roles["amount"] = None
        for role, tier in (("quantity", quantities), ("price", prices)):
            if matching.is_open(role):
                matching.assign(role, [tier])
        if not matching.is_frozen and amounts.grows_with(prices[0], quantities[0]):
            _ask_if_total(matching, quantities[0], prices[0])
        elif not matching.is_frozen:
            _ask_if_rival(matching, unlike, quantities[0], prices[0])
    elif sure or likely:
        others = amounts.sums_by_values(matching.free)
        matching.ask("amount", "amount_is_lifetime", list(dict.fromkeys([*others, *sure, *likely])))
        matching.roles["amount"] = matching.candidates["amount"][0]
    else:
        plain = [c for c in prices if not named(matching.free, "count") and not named([c], "rate")]
        matching.guess("amount", plain or amounts.sums_by_values(matching.unclaimed))
    price = matching.roles.get("amount")
    if is_product and price and not quantities and not matching.is_frozen:
        _ask_if_unit_price(matching, price)


def _factors(matching: Matching, role: str) -> Tier:
    """The candidates for the quantity or the price."""
    if not matching.is_open(role):
        return list(filter(None, [matching.roles.get(role)]))
    unless = "not_quantity" if role == "quantity" else "quantity"
    loose = [c for c in named(matching.free, role, unless=unless) if c.holds_numbers]
    loose = candidates.preferring(loose, lambda column: not header_says(column.header, "cost"))
    return candidates.different(next(filter(None, [*matching.listed(role), loose]), []))


def _ask_if_quantity(matching: Matching, amount: Sampled, price: Sampled) -> None:
    headers = {"column": amount.header, "price": price.header}
    matching.roles |= {"amount": None, "quantity": amount, "price": price}
    if amounts.grows_with(price, amount):
        return _ask_if_total(matching, amount, price)
    choices = (
        Choice("it_is_a_quantity", {"columns": {"quantity": amount.header, "price": price.header}}),
        Choice("it_is_money", {"columns": {"amount": amount.header}}),
    )
    matching.questions.append(Question("amount_or_quantity", headers, choices))


def _ask_if_total(
    matching: Matching, quantity: Sampled, price: Sampled, code: str = "price_or_total"
) -> None:
    parts = {"quantity": quantity.header, "price": price.header}
    choices = (
        Choice("it_is_the_lines_total", {"columns": {"amount": price.header}}),
        Choice("it_is_a_unit_price", {"columns": parts}),
    )
    evidence = {"column": price.header, "quantity": quantity.header}
    matching.questions.append(Question(code, evidence, choices))


def _ask_if_unit_price(matching: Matching, price: Sampled) -> None:
    """A lone price stands beside tickets, litres or the like."""
    units = named(matching.free, "perhaps_quantity") if amounts.is_price(price) else []
    for quantity in [c for c in units if c.holds_numbers and set(c.numbers) - {None, 1}][:1]:
        if not amounts.grows_with(price, quantity):
            _ask_if_total(matching, quantity, price, "price_of_one_or_all")


def _ask_if_rival(matching: Matching, sums: Tier, quantity: Sampled, price: Sampled) -> None:
    """An amount of each row's own, which is nothing like its quantity times its price."""
    keys = list(filter(None, map(matching.roles.get, ("customer", "order"))))
    sums = [c for c in named(sums, "amount") if any(c.numbers) and not amounts.is_count(c)]
    if sums := [c for c in sums if not any(amounts.is_constant_within(c, key) for key in keys)]:
        _ask_amount_or_product(matching, sums[0], quantity, price)


def _counts_items(total: Sampled, quantity: Sampled, price: Sampled) -> bool:
    is_small = amounts.is_count(total) and not amounts.is_count(price)
    return is_small and not amounts.is_like_product(total, quantity, price)


def _ask_amount_or_product(
    matching: Matching, amount: Sampled, quantity: Sampled, price: Sampled
) -> None:
    parts, column = {"quantity": quantity.header, "price": price.header}, {"column": amount.header}
    choices = (
        Choice("this_column", {"columns": {"amount": amount.header}}, column),
        Choice("quantity_times_price", {"columns": parts}, parts),
    )
    matching.questions.append(Question("amount_or_product", column | parts, choices))


def _match_returns(matching: Matching) -> None:
    """A count of the items that came back, unless the quantity or the amount allows for them."""
    counts = named(matching.free, "returned_quantity")
    counts = [column for column in counts if column.holds_numbers or not column.filled]
    sold, amount = _factors(matching, "quantity"), matching.roles.get("amount")
    if not counts or not sold:
        return
    prices = _factors(matching, "price")
    is_net = amount and amounts.is_net_of_returns(counts[0], amount, sold[0], prices)
    if is_net or named(filter(None, [sold[0], amount]), "net"):
        matching.roles["refund"] = None
    else:
        matching.assign("refund", [counts[:1]])


def _match_discount(matching: Matching) -> None:
    loose = named(matching.free, "discount_stem", unless="not_discount")
    tier = named(matching.free, "discount") or [c for c in loose if set(c.numbers) - {0, 1, None}]
    tier = [column for column in tier if column.holds_numbers or column.share("折")]
    tier = candidates.preferring(tier, lambda column: header_says(column.header, "amount"))
    column = matching.assign("discount", [candidates.different(tier)])
    if column and column.share("折"):
        roles = {**matching.request.roles}
        roles["discount"] = roles["discount"].but(kind="discount")
        matching.request = replace(matching.request, roles=roles)


def _match_currency(matching: Matching) -> None:
    priced = matching.roles.get("amount") or matching.roles.get("price")
    if priced and currency_in(priced.header):
        return
    columns = [c for c in named(matching.free, "currency") if c.filled]
    if not matching.assign("currency", [candidates.different(columns)]):
        # The signs are in the amounts themselves, which are then read as text as well.
        matching.roles |= {"currency": priced} if priced and priced.share(_CURRENCY_SIGN) else {}


def is_already_net(matching: Matching, refund: Sampled) -> bool:
    amount = matching.roles.get("amount")
    others = [column for column in matching.free if column is not refund]
    return bool(amount and amounts.is_net_of(refund, amount, others))


def _holds_money(column: Sampled) -> bool:
    """Under a bare "Refund", ones and zeros are a yes and a no."""
    is_flag = set(column.numbers) - {None, 0.0} == {1.0}
    says_amount = header_says(column.header, "amount", "money")
    return not is_flag and (column.holds_numbers or (says_amount and not column.filled))
