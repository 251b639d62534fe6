"""The app's words for what the command calls by an option or a name."""

from segmentry.app.projects import State
from segmentry.language import phrase, t


def studies() -> dict[str, tuple[str, str]]:
    """Each built-in study's short title, and what its records are."""
    return {
        "rfm": (t("Purchase log"), t("Orders or payments, with a customer, a date and an amount.")),
        "table": (t("Any table"), t("One row for each customer, with any columns.")),
        "air-passengers": (t("Air passengers"), t("Bookings, with their routes and discounts.")),
        "rail-passengers": (t("Rail passengers"), t("Tickets, with their trains and companions.")),
        "ticket-agents": (t("Ticket agents"), t("Sales through agents, with what was refunded.")),
        "cargo-agents": (t("Cargo agents"), t("Security inspections, and a few known grades.")),
        "energy-customers": (t("Energy customers"), t("Service sales or bills, with their costs.")),
    }


def status(state: State | None) -> str:
    """A line about a project, for the first page."""
    if not state:
        return t("This version of Segmentry can't open it")
    if not (step := state.step) or not step.sizes:
        return t("No segments yet")
    title, _ = studies().get(step.recipe.study, ("", ""))
    count = t("{k} {k:segment|segments}", k=len(step.sizes))
    return f"{title} · {count}" if title and not step.recipe.run else count


def heading(name: str) -> str:
    """A role or a key, as the head of a field or a column."""
    text = phrase(name).replace("_", " ")
    return text[:1].upper() + text[1:]


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 999.5 or unit == "GB":
            break
        count /= 1000
    return f"{count:.{int(unit != 'B' and count < 10)}f} {unit}"


def purpose(file: str) -> str:
    """What one of the files that Segmentry writes is for."""
    return {
        "report.html": t("The report, to read or forward. It names no customer."),
        "compare.html": t("The report, to read or forward. It names no customer."),
        "segments.xlsx": t("The findings and the first customers, for Excel."),
        "customers.csv": t("Every customer, with their segment."),
        "customers.parquet": t("Every customer, for data tools."),
        "win_back.csv": t("Earlier customers who have stopped buying."),
        "history.csv": t("Every customer's segment in each period."),
        "measurements.zip": t("What lets the command edit this run without the records."),
        "model.json": t("All that is needed to score new records."),
        "summary.json": t("Every figure, for programs."),
        "bad_rows.csv": t("The rows that could not be read."),
        "send.csv": t("The list to send, without the control group."),
        "assignment.csv": t("Everyone who was drawn, with the control group."),
        "campaign.json": t("How the campaign was drawn."),
    }.get(file, "")


def kind(product: str) -> str:
    return {
        "compare": t("Comparison"),
        "score": t("Later period"),
        "track": t("History"),
        "campaign": t("Campaign"),
        "lift": t("Campaign result"),
    }[product]
