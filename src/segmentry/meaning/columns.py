"""Which column plays which role, by its header and by the values in a sample of rows."""

from collections.abc import Mapping

from segmentry.language import t
from segmentry.meaning import candidates
from segmentry.meaning.candidates import named
from segmentry.meaning.conditions import as_name, keeping
from segmentry.meaning.decisions import Meaning
from segmentry.meaning.inquiry import answering
from segmentry.meaning.matching import Matching
from segmentry.meaning.money_columns import is_already_net, match_money
from segmentry.meaning.status_columns import cancellations, status_columns
from segmentry.meaning.status_evidence import shown_effects, unpaid_rows
from segmentry.meaning.vocabulary import Export, header_says, known_export, values_saying
from segmentry.questions import Choice, Question
from segmentry.reading import Request
from segmentry.reading.preview import Preview, Sampled
from segmentry.reading.roles import chosen_places, place_named
from segmentry.sql.parsing import parse, simplified
from segmentry.study import Study


def choose_columns(
    study: Study,
    request: Request,
    preview: Preview,
    choices: Mapping[str, str],
    earlier: Meaning,
) -> Matching:
    """The user's choices come first, then a model's, then a known export's, then the likeliest."""
    headers, columns = preview.headers, preview.columns
    roles: dict[str, Sampled | None] = dict.fromkeys(request.roles.keys() & earlier.left_out)
    roles |= {role: None for role, text in choices.items() if not text}
    roles |= {role: columns[at] for role, at in chosen_places(headers, request, choices).items()}
    for role, header in request.hints.items():
        at = place_named(headers, header)
        is_free = at is not None and (columns[at] not in roles.values() or role == "currency")
        if at is not None and is_free and role in request.roles:
            roles.setdefault(role, columns[at])
    is_sales = study.records == "ledger" and {"amount", "order"} <= study.roles.keys()
    export = known_export(headers) if is_sales else None
    is_frozen = bool(request.hints) or (study.records == "table" and not request.everything)
    matching = Matching(study, request, preview, export, roles, is_frozen)
    formula = request.roles["amount"].formula if "amount" in request.roles else None
    if formula and all(map(roles.get, parse(formula).names)):
        roles.setdefault("amount", None)
    if export:
        _match_export(matching, export)
    if matching.is_open("customer"):
        _match_customer(matching)
    if study.records == "ledger":
        _match_purchase(matching, formula == "quantity * price")
        if "status" in request.roles and roles.get("status", True):
            _match_statuses(matching, is_chosen="status" in choices, earlier=earlier)
        if "status" not in study.roles and not matching.is_frozen:
            _check_cancellations(matching, earlier)
        if not earlier.answers.get("rows") and is_sales and not matching.is_frozen:
            _check_grain(matching)
        if is_sales and not matching.is_frozen:
            _check_balances(matching, earlier)
        if is_sales and not matching.is_frozen and not matching.statuses:
            _check_payment_dates(matching, earlier)
    return matching


def _match_export(matching: Matching, export: Export) -> None:
    matching.notes.append(t("The columns are those of a {product} export.", product=export.name))
    for role, headers in export.roles.items():
        places = (place_named(matching.preview.headers, header) for header in headers)
        found = [matching.preview.columns[at] for at in places if at is not None]
        found = [column for column in found if column in matching.free and column.filled]
        if role == "customer" and len(found) > 1:
            fullest = max(sum(candidates.known(column)) for column in found)
            found = [c for c in found if sum(candidates.known(c)) >= 0.7 * fullest]
        is_net = role == "refund" and found and is_already_net(matching, found[0])
        if found and matching.is_open(role) and not is_net:
            matching.candidates[role] = found
            matching.roles[role] = found[0]


def _match_customer(matching: Matching) -> None:
    is_table = matching.study.records == "table"
    if is_table and matching.is_frozen and "customer" not in matching.request.hints:
        return
    free = matching.unmentioned(matching.free)
    tiers = candidates.customer_tiers(matching.listed("customer"), free, is_table)
    if is_table:
        if not matching.assign("customer", (candidates.different(tier) for tier in tiers)):
            matching.guess("customer", candidates.lone_key(free, matching.preview.is_whole))
    elif not (chosen := matching.assign("customer", tiers)):
        matching.guess("customer", candidates.ids_by_values(matching.unclaimed))
    elif len(matching.candidates["customer"]) == 1 and (
        rivals := candidates.rival_customers(chosen, matching.free)
    ):
        matching.ask("customer", "ambiguous_role", [*rivals, chosen])


def _match_purchase(matching: Matching, is_product: bool) -> None:
    if matching.is_open("date"):
        matching.assign("date", candidates.date_tiers(matching.listed("date"), matching.free))
    if matching.is_open("order"):
        keys = list(filter(None, map(matching.roles.get, ("customer", "date"))))
        tiers = candidates.order_tiers(matching.listed("order"), matching.free, keys)
        if not matching.assign("order", tiers) and is_product and len(keys) == 2:
            matching.guess("order", candidates.orders_by_values(matching.unclaimed, *keys))
        order = matching.roles.get("order")
        if order and is_product and len(keys) == 2 and candidates.is_reused(order, *keys):
            matching.roles["order"] = None
            matching.notes.append(
                t(
                    "The numbers in {column} are used again for other customers and days, so they"
                    " are no order ids.",
                    column=order.header,
                )
            )
    match_money(matching, is_product)


def _match_statuses(matching: Matching, is_chosen: bool, earlier: Meaning) -> None:
    chosen = matching.roles.get("status")
    free = [] if is_chosen else matching.unclaimed
    pending_is_unpaid = bool(matching.export and matching.export.pending_is_unpaid)
    has_amount = "amount" in matching.request.roles
    kinds, doubts = status_columns(chosen, free, has_amount, matching.roles.get("customer"))
    matching.shown = shown_effects(kinds, list(matching.preview.columns))
    matching.questions += doubts
    matching.statuses = {
        column.header: "payment" if kind == "state" and pending_is_unpaid else kind
        for column, kind in kinds.items()
    }
    if not chosen:
        fresh = [c for c in kinds if c.header not in earlier.statuses]
        # A column called "Status" takes the role, since names that differ only in case would clash.
        fresh = candidates.preferring(fresh, lambda column: column.header.lower() == "status")
        matching.assign("status", [fresh[:1]])


def _check_cancellations(matching: Matching, earlier: Meaning) -> None:
    """A study without the role `status` may or may not be meant to count cancelled rows."""
    answered = set(map(str.lower, earlier.answers))
    for column in named(matching.unmentioned(matching.unclaimed), "status", unless="not_status"):
        values = [v for v in cancellations(column) if f"status.{v.lower()}" not in answered]
        if values:
            return _ask_if_counted(matching, "cancelled_rows", column, values)


def _check_balances(matching: Matching, earlier: Meaning) -> None:
    """A description may show that a row's amount is a balance brought forward."""
    amount = matching.roles.get("amount") or matching.roles.get("price")
    answered = set(map(str.lower, earlier.answers))
    found = {c: values_saying(c.distinct, "balance") for c in matching.preview.columns}
    found = {column: values for column, values in found.items() if values}
    if not amount or any(matching.statuses.get(column.header) == "type" for column in found):
        return
    for column, values in found.items():
        if simplified(column.header) in map(simplified, _names_in(matching.study.where)):
            return
        priced = {text for text, n in zip(column.texts, amount.numbers, strict=True) if n}
        if values := [v for v in values if v in priced and f"status.{v.lower()}" not in answered]:
            return _ask_if_counted(matching, "balance_rows", column, values)


def _names_in(where: str | None) -> list[str]:
    return list(parse(where).names) if where else []


def _ask_if_counted(matching: Matching, code: str, column: Sampled, values: list[str]) -> None:
    choices = (
        Choice("they_are_left_out", keeping(matching.study.where, column.header, "!=", *values)),
        answering("they_count", {f"status.{value}": "sale" for value in values}),
    )
    evidence = {"column": column.header, "examples": values}
    matching.questions.append(Question(code, evidence, choices))


def _check_payment_dates(matching: Matching, earlier: Meaning) -> None:
    """With no status, an order without a date of payment may be abandoned, or sold on credit."""
    amount = matching.roles.get("amount") or matching.roles.get("price")
    is_settled = "status" in matching.roles or earlier.answers.get("unpaid")
    if is_settled or not amount or named(matching.preview.columns, "on_credit"):
        return
    for column in named(matching.unmentioned(matching.free), "payment_date"):
        if not column.holds_dates:
            continue
        rows = unpaid_rows(column, amount, matching.roles.get("order"))
        if len(rows) >= max(3, 0.01 * len(column.texts)):
            choices = (
                Choice(
                    "they_are_left_out",
                    keeping(matching.study.where, column.header, "is not", None),
                ),
                answering("they_count", {"unpaid": "keep"}),
            )
            evidence = {"column": column.header, "share": len(rows) / len(column.texts)}
            matching.questions.append(Question("never_paid", evidence, choices))
            return


def _check_grain(matching: Matching) -> None:
    """Ask if the rows look like customers and not like purchases."""
    customer, date = matching.roles.get("customer"), matching.roles.get("date")
    if not customer or not date or len(customer.distinct) < 0.99 * len(customer.filled):
        return
    counts = [c for c in named(matching.free, "order_count") if c.holds_numbers]
    if matching.unmentioned(counts) != counts:
        return
    amount = matching.roles.get("amount")
    says_so = header_says(date.header, "latest") or (
        amount and header_says(amount.header, "lifetime")
    )
    if says_so or (counts and not matching.roles.get("order")):
        choices = [
            Choice("rows_are_customers", {"settings": _counting(c.header)}, {"column": c.header})
            for c in counts
        ]
        choices.append(Choice("rows_are_purchases", {"answers": {"rows": "purchases"}}))
        evidence = {"column": customer.header}
        matching.questions.append(Question("one_row_per_customer", evidence, tuple(choices)))


def _counting(header: str) -> dict[str, str]:
    """With one date for each customer, there is no earlier period to test on."""
    return {
        "features.frequency.measure": "sum",
        "features.frequency.of": as_name(header),
        "backtest": "false",
        "forecast": "false",
    }
