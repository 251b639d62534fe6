"""Numbers as people write them, with their separators, signs and units, and discounts."""

from segmentry.reading.source import matches
from segmentry.sql.casts import NUMBER_TYPES, to_number
from segmentry.sql.dialect import DUCKDB, Kind, case

MOST_DISCOUNT = 3
"""Premium cabins cost more than the full fare, but a bare 8.5 or 85 is in some other unit."""

_CURRENCY = (
    r"(?:(?:[A-Z]{1,3} ?|Â)?\p{Sc}|[元円]|人民币|美元|R[sp]|RM|TL|kr|zł|Kč"
    r"|USD|EUR|GBP|CNY|RMB|CHF|JPY"
    r"|HKD|TWD|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|AED|BRL|IDR|KRW|MXN|MYR|NGN|NZD|PHP|PKR|RUB|SAR|SGD"
    r"|THB|TRY|VND|ZAR)"
)
_EXPONENT = r"(?:[eE][+-]?\d{1,3})?"
_FIGURES = r"[0-9.,][0-9., ']*" + _EXPONENT
_POWERS = {"%": -2, "万": 4, "萬": 4, "亿": 8, "億": 8}
_FULL_PRICE = "(?i)[全原][价價]|全票|[无無]折扣|full( fare| price)?|(10([.,]0+)?|十) ?折"


def _digits(point: str, group: str) -> str:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d{{0,2}}(?:[ ']\d{{3}})+"
        rf"|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    )
    return rf"(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+){_EXPONENT}"


def _with_symbols(digits: str) -> str:
    """The pattern for these digits with a sign, a currency and a unit."""
    core, before = rf"{digits} ?[%万萬亿億]? ?{_CURRENCY}?", rf"{_CURRENCY}? ?"
    return (
        rf"[-+]? ?{before}{core}|{before}[-+] ?{core}|{before}{core} ?-"
        rf"|{before}\( ?{before}{core} ?\) ?{_CURRENCY}?"
    )


PATTERNS = {
    "point": _with_symbols(_digits(r"\.", ",")),
    "comma": _with_symbols(_digits(",", r"\.")),
    None: _with_symbols(rf"(?:\d+|[1-9]\d{{0,2}}(?:[ ']\d{{3}})+){_EXPONENT}"),
}
"""By decimal mark. While that is unknown, only numbers with neither point nor comma are read."""


def quick_number(text: str, mark: str | None, kind: Kind, examples: str = "") -> str:
    """One cast, which is right for a bare number and NULL for anything else.

    With `examples` of a column's other numbers, it also reads thousands and their currency sign.
    """
    digits = f"replace({text}, ',', '.')" if mark == "comma" else text
    bare = to_number(DUCKDB, digits, kind)
    if mark != "point":
        bare = f"CASE WHEN NOT contains({text}, '.') THEN {bare} END"
    if not (mark and examples):
        return bare
    point, group = (".", ",") if mark == "point" else (",", ".")
    sign = next((sign for sign in "$£€¥￥" if sign in examples), "")
    before = f"[{sign}]?" if sign else ""
    usual = rf"-?{before}(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{point}]\d+)?"
    digits = text
    for old, new in ((sign, ""), (group, ""), (point, ".")):
        digits = f"replace({digits}, '{old}', '{new}')" if old != new else digits
    return case([(matches(text, usual), to_number(DUCKDB, digits, kind))], bare)


def any_number(text: str, mark: str | None, kind: Kind) -> str:
    """The value of a number in any known format, or NULL."""
    written = f"regexp_extract({text}, {DUCKDB.text(_FIGURES)})"
    dropped, point = (" '.", ",") if mark == "comma" else (" ',", ".")
    digits = f"translate({written}, {DUCKDB.text(point + dropped)}, '.')"
    sign = f"CASE WHEN regexp_matches({text}, '^[^0-9]*[-(]|-$') THEN '-' ELSE '' END"
    power = case(((f"contains({text}, '{u}')", f"'e{p}'") for u, p in _POWERS.items()), "''")
    number = to_number(DUCKDB, f"{sign} || {digits} || {power}", kind)
    return f"CASE WHEN {matches(text, PATTERNS[mark])} THEN {number} END"


def any_discount(text: str, mark: str | None, kind: Kind, unit: str) -> str:
    """The share of the full price that was paid, or refunded. Bare numbers are in any `unit`."""
    if unit:
        text = f"CASE WHEN {matches(text, '[0-9.,]+')} THEN {text} || '{unit}' ELSE {text} END"
    tenths = f"translate({text}, '一二三四五六七八九点點,折 ', '123456789...')"
    number = any_number(text, mark, kind)
    forms = [
        (matches(text, _FULL_PRICE), "1"),
        (matches(text, "半[价價]"), "0.5"),
        (
            matches(text, r"[0-9一二三四五六七八九]([.,点點][0-9一二三四五六七八九]+)? ?折"),
            to_number(DUCKDB, f"{tenths} || 'e-1'", kind),
        ),
        # 85折 is a common way to write 8.5折.
        (
            matches(text, r"[1-9一二三四五六七八九]{2} ?折"),
            to_number(DUCKDB, f"{tenths} || 'e-2'", kind),
        ),
        (f"abs({number}) <= {MOST_DISCOUNT} OR ends_with({text}, '%')", number),
    ]
    return f"CAST({case(forms, 'NULL')} AS {NUMBER_TYPES[kind]})"
