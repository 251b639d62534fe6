"""How many of the records that were used lack each optional value."""

from segmentry.evaluation.findings import Findings
from segmentry.figures import Figure
from segmentry.language import phrase, t
from segmentry.report.parts import Section, Table


def build(run: Findings) -> Section | None:
    rows, empty = run.empty_cells or (0, {})
    if not empty:
        return None
    text = t(
        "A row with an empty optional cell is kept. In a column of yes and no, empty means no. "
        "Elsewhere a mean is taken over the customer's other rows, and a customer with no value at "
        "all is placed as if they had everyone's median."
    )
    if run.network:
        linked = t("One who is linked to others takes their neighbours' mean instead.")
        text = t(" ").join([text, linked])
    table = Table(
        "",
        [t("Role"), t("Empty cells"), t("Share of rows")],
        [
            [phrase(role), Figure(n, "count"), Figure(n / rows, "share")]
            for role, n in empty.items()
        ],
    )
    return Section("empty_cells", t("Empty cells"), [], empty, method=[text, table])
