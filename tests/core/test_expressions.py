import duckdb
import pytest

from segmentry import SegmentryError
from segmentry.sql.dialect import DUCKDB, Typed
from segmentry.sql.expressions import Scope

SCOPE = Scope(
    DUCKDB,
    {
        "amount": Typed("CAST(12.5 AS DECIMAL(18, 6))", "number"),
        "Unit Price": Typed("2e0", "real"),
        "城市": Typed("'Wuhan'", "text"),
        "id": Typed("'007'", "text"),
        "gap": Typed("CAST(NULL AS STRING)", "text"),
        "date": Typed("19997", "date"),  # 1 October 2024
    },
    {"central": ["wuhan", "Changsha"]},
)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("amount * 2 - 1", 24),
        ("amount / `unit price`", 6.25),
        ("amount / 0", None),
        ("-amount", -12.5),
        ("10 < amount <= 12.5", True),
        ("城市 = 'WUHAN' AND NOT amount <> 12.5", True),
        ('城市 == "Beijing" or amount > 20', False),
        ("城市 in central", True),
        ("城市 not in ('Wuhan', 'it''s')", False),
        ("id = 007", True),
        ("id = 7", False),
        ("gap != 'x'", True),
        ("gap is null", True),
        ("date >= '2024-10-01' and date < '2024-10-02'", True),
        ("1 if amount > 100 else 2", 2),
        ("starts_with(城市, ['wu', 'bei'])", True),
        ("contains(城市, 'HAN')", True),
        ("log(0 - amount)", None),
        ("greatest(amount, unit_price)", 12.5),
        ("holiday(date, 'CN')", True),
        ("pair('SHA', 'PEK')", "PEK-SHA"),
        ("both_ways('SHAPEK')", "PEK-SHA"),
        ("both_ways('北京－上海')", "上海-北京"),
        ("both_ways('PEK-SHA') in ('sha-pek', 'CAN-PEK')", True),
        ("both_ways('CA1501')", "CA1501"),
    ],
)
def test_values(source, expected):
    assert duckdb.sql(f"SELECT {SCOPE.value(source).sql}").fetchall() == [(expected,)]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("amount >", "Can't read"),
        ("amount; DROP TABLE records", "Can't read"),
        ("read_text('notes.txt')", "isn't allowed"),
        ("amount[0]", "isn't allowed"),
        ("城市 = Wuhan", "names 'Wuhan'"),
        ("amount > 'x'", "mixes"),
        ("date > '31/03/2024'", "mixes"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(SegmentryError, match=message):
        SCOPE.value(source)
