"""What a section of the report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from segmentry.figures import Figure


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it. Text is shown as it is, and a figure in its unit."""

    title: str
    headers: list[str]
    rows: list[list[str | Figure]]
    folded: bool = False
    """Closed until the reader opens it."""


@dataclass(frozen=True)
class Chart:
    title: str
    figure: dict[str, Any]
    """Plotly's `data` and `layout`, from `report.charts`."""
    height: int = 340
    least_width: int = 0
    """On a narrower screen it scrolls sideways."""
    half: bool = False
    """It may share a row with the next chart."""


Block = str | Table | Chart
"""Text is a paragraph."""


@dataclass(frozen=True)
class Section:
    key: str
    """Where `figures` goes in summary.json. With no key, its entries go at the top level."""
    title: str
    blocks: list[Block]
    """Paragraphs, tables and charts, in order. None may hold a customer's id."""
    figures: Any
    headline: str = ""
    """One sentence for the first screen and the terminal."""
    lists: list[Table] = field(default_factory=list)
    """Tables that name customers. They go in the workbook only."""
    method: Sequence[Block] = ()
    """Thresholds and statistical terms, which the page shows under Method."""
