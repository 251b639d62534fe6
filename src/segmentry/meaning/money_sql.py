"""SQL for sums of money, in decimals that both engines work out alike."""

from segmentry.sql.dialect import DECIMAL, case, double, fixed_point


def from_cents(cents: str) -> str:
    return decimal(f"{wide(cents)} * 0.01")


def share_of(total: str, part: str, whole: str) -> str:
    """To four places, and exact if the part is the whole."""
    share = fixed_point(f"{double(total)} * {double(part)} / {double(whole)}", 1e4)
    rounded = decimal(f"CAST({share} AS DECIMAL(18, 0)) * 0.0001")
    return case([(f"{part} = {whole}", decimal(total))], rounded)


def discounted(gross: str, discount: str, unit: str) -> str:
    if unit == "amount":
        off = f"CAST(sign({gross}) AS INTEGER) * coalesce({discount}, 0)"
        return decimal(f"{decimal(gross)} - {off}")
    paid = {
        "share": f"1 - {discount}",
        "percent": f"1 - {discount} * 0.01",
        "paid": f"nullif({discount}, 0)",
        "tenths": f"nullif({discount}, 0) * 0.1",
    }[unit]
    return decimal(f"{wide(gross)} * CAST(coalesce({paid}, 1) AS DECIMAL(12, 8))")


def decimal(number: str) -> str:
    return f"CAST({number} AS {DECIMAL})"


def wide(number: str) -> str:
    """19 digits, since DuckDB keeps a product of two 18-digit decimals in 18, and overflows."""
    return f"CAST({number} AS DECIMAL(19, 6))"
