"""What `compare` returns."""

import os
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from segmentry.errors import SegmentryError
from segmentry.evaluation.comparison import Compared
from segmentry.language import t
from segmentry.outputs.folder import Saveable, choose_folder, staged
from segmentry.outputs.report import page_html
from segmentry.outputs.result import Result
from segmentry.outputs.terminal import print_table, say
from segmentry.report.comparison import comparison_page

if TYPE_CHECKING:
    import pandas

PAGE = "compare.html"


class Comparison(Saveable):
    """A run for each number of segments. `comparison[5]` is the `Result` with five.

    `save` writes `compare.html`, and a run folder `k4`, `k5`... for each k.

    Attributes
    ----------
    results : dict
        Each `Result`, by k.
    table : pandas.DataFrame
        One row for each k: its verdict, smallest share, lowest stability, silhouette and backtest.
    """

    _stem = "segmentry-compare"

    def __init__(
        self, found: Compared, results: dict[int, Result], inputs: tuple[Path, ...]
    ) -> None:
        super().__init__(inputs)
        self.results, self.page = results, comparison_page(found)

    def __getitem__(self, k: int) -> Result:
        return self.results[k]

    @cached_property
    def table(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(map(asdict, self.page.candidates))

    def _save_in(self, folder: Path, overwrite: bool, csv: bool) -> None:
        if folder.is_dir():
            self._refuse_others(folder, csv)
            self._write(folder, csv)
        else:
            with staged(folder, overwrite=False) as draft:
                self._write(draft, csv)

    def _refuse_others(self, folder: Path, csv: bool) -> None:
        """Before anything is replaced, make sure that all of it may be."""
        page = folder / PAGE
        if os.path.lexists(page) and not (
            page.is_file() and b'<body class="sg">' in page.read_bytes()
        ):
            raise SegmentryError("foreign_file", path=page)
        for k in self.results:
            choose_folder(folder / f"k{k}", "", True, self._inputs, csv)

    def _write(self, folder: Path, csv: bool) -> None:
        for k, result in self.results.items():
            result.save(folder / f"k{k}", overwrite=True, csv=csv)
        html = page_html("compare.html", self.page.headline, self.page.sections, page=self.page)
        (folder / PAGE).write_text(html, "utf-8")

    def __repr__(self) -> str:
        return "\n".join([self.page.headline, *self.page.advice])


def print_comparison(comparison: Comparison, folder: Path) -> None:
    page = comparison.page
    say(page.headline, "bold")
    for line in [*page.advice, ""]:
        say(line)
    print_table(page.table)
    say("")
    for note in page.seen.notes:
        say(t("Note: {note}", note=note))
    say(t("Report: {path}", path=folder / PAGE), "bold")
    say(t("Beside it: {files}", files=t(", ").join(f"k{k}" for k in comparison.results)))
