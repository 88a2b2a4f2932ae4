"""What a section of the page is made of. A plain string is a paragraph."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from bayesot import plots
from bayesot.formats import write_table
from bayesot.report.rendering import render

_PIXELS = 96  # In an inch of CSS.


@dataclass(frozen=True)
class Picture:
    """A figure, which is also written as SVG and PDF."""

    name: str
    figure: Figure
    caption: str

    def publish(self, folder: Path) -> Markup:
        """Write the files, and return the HTML."""
        svg = folder / "figures" / f"{self.name}.svg"
        try:
            plots.save(self.figure, svg)
            self.figure.set_layout_engine("none")  # Laying it out once is enough.
            plots.save(self.figure, svg.with_suffix(".pdf"))
        finally:
            plt.close(self.figure)
        width, source = round(_PIXELS * self.figure.get_figwidth()), b64encode(svg.read_bytes())
        return render("picture.html", picture=self, width=width, source=source.decode())


@dataclass(frozen=True)
class Table:
    """A table, of which the page shows the first `rows` and a CSV file holds everything.

    `columns` gives the heading and the format of each column to show.
    """

    name: str
    frame: pd.DataFrame
    caption: str
    columns: Mapping[Any, tuple[str, str]] = field(default_factory=dict)
    rows: int = 120

    def publish(self, folder: Path) -> Markup:
        """Write the file, and return the HTML."""
        write_table(self.frame, folder / "tables" / f"{self.name}.csv")
        shown = self.frame.head(self.rows if self.columns else 0)
        cells = [
            ["" if pd.isna(value) else form.format(value) for value in shown[column]]
            for column, (_, form) in self.columns.items()
        ]
        heads = [(heading, form == "{}") for heading, form in self.columns.values()]
        return render("table.html", table=self, heads=heads, rows=list(zip(*cells, strict=True)))


@dataclass(frozen=True)
class Items:
    """A list under a heading. Past the first few, the items are folded away."""

    heading: str
    items: Sequence[str]
    advice: str = ""

    def publish(self, folder: Path) -> Markup:
        """Return the HTML."""
        return render("items.html", block=self)


type Block = str | Picture | Table | Items
