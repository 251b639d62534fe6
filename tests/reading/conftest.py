from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from segmentry.engines.session import EngineOptions, open_session
from segmentry.features.ledger import first_request
from segmentry.reading import ReadOptions, Request, read
from segmentry.study import Role, load_study


@pytest.fixture(scope="session")
def session():
    with open_session(EngineOptions()) as opened:
        yield opened


@pytest.fixture
def write(tmp_path):
    def save(content, name="records.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def reads(session):
    """Read for a study or a request. Values come back by column, as plain floats and ISO dates."""

    def plain(value, kind):
        if value is None or kind == "text":
            return value
        return str(date(1970, 1, 1) + timedelta(value)) if kind == "date" else float(value)

    def run(data, request="rfm", **options):
        request = first_request(load_study(request)) if isinstance(request, str) else request
        records = read(session, data, request, ReadOptions(**options))
        cursor = session.local.connection.execute(f"FROM {records.table}")
        names, rows = [column[0] for column in cursor.description], cursor.fetchall()
        kinds = {name: column.kind for name, column in records.columns.items()}
        values = {
            name: [plain(row[at], kinds.get(name)) for row in rows] for at, name in enumerate(names)
        }
        return SimpleNamespace(values=values, kinds=kinds, **vars(records))

    return run


@pytest.fixture
def column(reads, write):
    """Read these cells as one role of this kind."""

    def run(kind, cells, separator=",", header="x", **options):
        quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
        lines = [f"n{separator}{header}", *(f"{n}{separator}{c}" for n, c in enumerate(quoted))]
        request = Request({"n": Role(kind="id"), "x": Role(kind=kind)}, frozenset("nx"))
        return reads(write("\n".join(lines) + "\n"), request, **options).values["x"]

    return run
