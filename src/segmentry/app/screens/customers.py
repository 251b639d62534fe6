"""Customers: the whole table, and why one of them is where they are."""

import math
from urllib.parse import urlencode

from starlette.responses import Response

from segmentry.app.columns import FORECAST, Columns
from segmentry.app.listing import PAGE, Listing, Selection
from segmentry.app.pages import Visit, get, page, temporary_file, whole_number
from segmentry.app.waiting import with_customers
from segmentry.engines.scratch import Scratch
from segmentry.errors import SegmentryError
from segmentry.outputs.explanation import explanation_blocks
from segmentry.pipeline.explaining import explain
from segmentry.report.charts import colours
from segmentry.report.usual.forecast import why_no_forecast

_FILTERS = ("run", "search", "segment", "where", "moved", "sort")


def table(visit: Visit, customers: Listing) -> Response:
    error, count, rows, number = None, 0, [], max(visit.number("page", 1), 1)
    try:
        count = customers.count(selection := _selection(visit, customers))
        number = min(number, max(math.ceil(count / PAGE), 1))
        rows = customers.page(selection, number)
    except SegmentryError as caught:
        error = caught
    model, filters = customers.model, {name: visit.text(name) for name in _FILTERS}
    leading = [*model.study.keys, "segment", "previous_segment", *FORECAST]
    names = [n for n in dict.fromkeys([*leading, *customers.kinds]) if n in customers.kinds]

    def query(**changes: object) -> str:
        return urlencode({name: value for name, value in (filters | changes).items() if value})

    return page(
        visit,
        "customers.html",
        model=model,
        colours=colours(model),
        columns=Columns(model),
        kinds={name: customers.kinds[name] for name in names if name != "segment_name"},
        rows=rows,
        count=count,
        number=number,
        first=PAGE * (number - 1) + 1,
        pages=math.ceil(count / PAGE),
        filters=filters,
        query=query,
        error=error,
    )


def download(visit: Visit, customers: Listing) -> Response:
    scratch = Scratch()
    customers.write(_selection(visit, customers), path := scratch.path / "customers.csv")
    return temporary_file(scratch, path)


def one(visit: Visit, customers: Listing) -> Response:
    customer = visit.text("id")
    model, rows = customers.model, customers.rows_of(customer)
    if not rows:
        raise SegmentryError("customer_not_here", customer=customer)
    found = explain(customers.run, customer)
    return page(
        visit,
        "customer.html",
        customer=customer,
        no_forecast=model.no_forecast and why_no_forecast(model.no_forecast),
        horizon=model.forecast and model.forecast.formula.horizon,
        model=model,
        colours=colours(model),
        columns=Columns(model),
        forecast=[name for name in FORECAST if name in customers.kinds],
        cases=[
            (row, own, list(explanation_blocks(model, own)))
            for row, own in zip(rows, found, strict=True)
        ],
    )


def _selection(visit: Visit, customers: Listing) -> Selection:
    segment = whole_number(visit.text("segment")) if visit.text("segment") else None
    where = Columns(customers.model).condition(visit.text("where"), customers.kinds)
    moved = bool(visit.text("moved"))
    return Selection(visit.text("search"), segment, where, moved, visit.text("sort"))


ROUTES = [
    get("/p/{project}/customers", with_customers(table)),
    get("/p/{project}/customers.csv", with_customers(download)),
    get("/p/{project}/customer", with_customers(one)),
]
