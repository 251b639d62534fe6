"""What an analyst would write without Segmentry. None of these makes a report or a backtest.

python benchmarks/peer_scripts.py air_script|air_query|rfm_script RECORDS.csv OUTPUT.csv
"""

import sys

AS_OF = "2025-01-01"
"""The day after the last simulated booking: a bare query must be told it."""


def air_script(path, output):
    import numpy as np
    import pandas as pd
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import minmax_scale

    bookings = pd.read_csv(path, parse_dates=["date"]).dropna()
    as_of = bookings["date"].max() + pd.Timedelta(days=1)
    bookings = bookings[bookings["date"] >= as_of - pd.Timedelta(days=365)]
    one_way = {route: "-".join(sorted(route.split("-"))) for route in bookings["route"].unique()}
    bookings["route"] = bookings["route"].map(one_way)
    table = bookings.groupby(["customer", "route"]).agg(
        last=("date", "max"), frequency=("date", "size"), discount=("discount", "mean")
    )
    table["recency"] = (as_of - table.pop("last")).dt.days
    table = table.query("frequency >= 4 and discount >= 0.4 and recency <= 60").copy()
    points = minmax_scale(table.to_numpy(np.float64))
    table["segment"] = KMeans(8, n_init=10, random_state=0).fit_predict(points)
    table.to_csv(output)


def air_query(path, _):
    import duckdb

    duckdb.execute(
        f"""CREATE TABLE rfd AS
        SELECT customer,
          least(left(route, 3), right(route, 3)) || '-'
            || greatest(left(route, 3), right(route, 3)),
          DATE '{AS_OF}' - max(date) AS r, count(*) AS f, avg(discount) AS d
        FROM read_csv('{path}') WHERE date >= DATE '{AS_OF}' - 365 AND customer IS NOT NULL
        GROUP BY 1, 2 HAVING f >= 4 AND d >= 0.4 AND r <= 60"""
    )


def rfm_script(path, output):
    import duckdb
    import numpy as np
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score
    from sklearn.preprocessing import scale

    table = duckdb.sql(
        f"""SELECT customer, max(date) FILTER (amount > 0) AS last,
          count(DISTINCT "order") FILTER (amount > 0) AS frequency, sum(amount) AS monetary
        FROM read_csv('{path}') WHERE customer IS NOT NULL GROUP BY 1 HAVING frequency > 0"""
    ).df()
    table["recency"] = (table["last"].max() - table.pop("last")).dt.days + 1
    points = scale(np.log1p(table[["recency", "frequency", "monetary"]].clip(lower=0)))
    fits = [KMeans(k, n_init=10, random_state=0).fit_predict(points) for k in range(2, 11)]
    table["segment"] = max(
        fits, key=lambda labels: silhouette_score(points, labels, sample_size=5_000, random_state=0)
    )
    table.to_csv(output)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
