"""Each customer's forecast under a model."""

from dataclasses import replace

from segmentry.features.store import FeatureStore
from segmentry.forecasting.scoring import forecast_sql
from segmentry.model import Model
from segmentry.segments.segmentation import Segmentation


def predictions(store: FeatureStore, run: Segmentation, model: Model) -> str | None:
    """A table of the keys, `__buy_chance`, `__expected_spend` and `__at_risk`, if there is a
    forecast. It is made once for any number of segmentations."""
    customers, dialect = run.customers, store.engine.dialect
    if not (model.forecast and run.window and customers.activity):
        return customers.predictions if model.forecast else None
    source = f"{customers.activity} active"
    sql = forecast_sql(dialect, model.forecast.formula, source, run.window.days)
    keys = dialect.names(run.study.keys)
    sql = f"SELECT {keys}, __buy_chance, __expected_spend, __at_risk FROM ({sql}) forecast"
    return store.kept(sql, lambda: store.engine.table(sql))


def with_predictions(store: FeatureStore, run: Segmentation, model: Model) -> Segmentation:
    return replace(
        run, customers=replace(run.customers, predictions=predictions(store, run, model))
    )
