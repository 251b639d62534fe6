"""Small inputs that several test files share."""

import numpy as np
import pandas as pd
import pyarrow as pa

from segmentry.simulate import batches


def simulated(study, rows=None, seed=0):
    """A study's simulated records, as a pandas frame."""
    tables = [batch.records for batch in batches(study, rows, seed)]
    return pa.concat_tables(tables).to_pandas(date_as_object=False)


def ledger(*rows, columns=("customer", "date", "amount")):
    return pd.DataFrame(rows, columns=list(columns))


def groups(centres, size=60, seed=0, first=0):
    """A table of tight groups around `centres`, whose ids begin with their group's number."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"g{g}-{first + i}", *rng.normal(centre, 1))
        for g, centre in enumerate(centres)
        for i in range(size)
    ]
    return pd.DataFrame(rows, columns=["customer", *"xyzw"[: len(centres[0])]])


def segments_of(result):
    return dict(zip(result.customers["customer"], result.customers["segment"], strict=True))
