"""Each customer's forecast. It is added before they are assigned, so that it needs no join."""

from dataclasses import replace

from segmentry.features.customers import Customers
from segmentry.features.store import FeatureStore
from segmentry.forecasting.formula import Forecast, NoForecast
from segmentry.forecasting.scoring import forecast_sql
from segmentry.study import Study
from segmentry.window import Window


def with_predictions(
    store: FeatureStore,
    study: Study,
    window: Window | None,
    customers: Customers,
    forecast: Forecast | NoForecast | None,
    keep: bool = True,
) -> Customers:
    """The customers with their predictions. `keep` makes those once for many segmentations."""
    dialect, source = store.engine.dialect, customers.saved_predictions
    if not (isinstance(forecast, Forecast) and window):
        return customers
    if customers.activity:
        active = f"{customers.activity} active"
        source = f"({forecast_sql(dialect, forecast.formula, active, window.days)})"
    if not source:
        return customers
    keys, predicted = dialect.names(study.keys), replace(customers, is_predicted=True)
    added = ", ".join(predicted.predictions)
    # The activity has every column of the customer table, except labels and smoothed features.
    if not customers.activity or customers.labels or customers.network:
        source = (
            f"(SELECT * FROM {customers.table} customers"
            f" JOIN (SELECT {keys}, {added} FROM {source} forecast) predictions USING ({keys}))"
        )
    own = dialect.names([*study.keys, *customers.kinds, *customers.inputs.values()])
    sql = f"SELECT {own}, __revenue, __draw, {added} FROM {source} predicted"
    table = store.kept(sql, lambda: store.engine.table(sql)) if keep else f"({sql})"
    return replace(predicted, table=table)
