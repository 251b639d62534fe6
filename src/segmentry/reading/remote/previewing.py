"""The first rows of what only the cluster can read."""

from typing import Any

from segmentry.engines.session import Session
from segmentry.reading.preview import Preview
from segmentry.reading.remote.sources import cluster_for, open_cells, text_of


def remote_preview(session: Session, data: Any) -> Preview:
    engine = cluster_for(session, data)
    cells = open_cells(engine, data)
    texts = ", ".join(text_of(cells, at) for at in range(len(cells.headers)))
    return Preview.of(
        session.local,
        cells.headers,
        lambda limit: engine.rows(f"SELECT {texts} FROM {cells.table} LIMIT {limit}"),
    )
