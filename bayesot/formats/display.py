"""Tableaux as terminal text, HTML and LaTeX."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesot.errors import ModelError, by_name, locate, require_all
from bayesot.output import printable
from bayesot.softmax import log_softmax
from bayesot.tableaux import Floats, Tableaux, checked

if TYPE_CHECKING:
    import xarray as xr

# What a terminal or a notebook shows of large data: tableaux, candidates in each, constraints.
_GLIMPSE = 10, 20, 20
_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r'\texttt{"}',
}


class _Table(NamedTuple):
    """One tableau: its rows, of which the first `heads` are headers and `labels` columns text."""

    rows: list[list[str]]
    heads: int
    labels: int


@dataclass(frozen=True, eq=False, repr=False)
class Display:
    """Tableaux to look at. Printing shows the start of large data; the methods give them whole."""

    data: Tableaux
    weights: Floats | None
    temperature: float

    def text(self) -> str:
        """Return every tableau as plain text."""
        return "\n\n".join(map(_text, self._tables()))

    def html(self) -> str:
        """Return every tableau as an HTML table."""
        return "\n".join(map(_html, self._tables()))

    def latex(self) -> str:
        """Return every tableau as a ``tabular``, which needs no package."""
        return "\n\n\\medskip\n".join(map(_latex, self._tables()))

    def __repr__(self) -> str:
        return "\n\n".join([*map(_text, self._tables(*_GLIMPSE)), *self._omitted()])

    def _repr_html_(self) -> str:
        remarks = (f"<p>{remark}</p>" for remark in self._omitted())
        return "\n".join([*map(_html, self._tables(*_GLIMPSE)), *remarks])

    def _omitted(self) -> list[str]:
        data, (tableaux, candidates, constraints) = self.data, _GLIMPSE
        shown = (
            (min(tableaux, data.n_tableaux), data.n_tableaux, "tableaux"),
            (np.minimum(data.sizes[:tableaux], candidates).sum(), data.n_candidates, "candidates"),
            (min(constraints, len(data.constraints)), len(data.constraints), "constraints"),
        )
        parts = [f"{some:,} of {total:,} {what}" for some, total, what in shown if some < total]
        rest = "The text(), html() and latex() methods of bayesot.show give them all."
        return [f"Showing {', '.join(parts)}. {rest}"] if parts else []

    def _tables(
        self,
        tableaux: int | None = None,
        candidates: int | None = None,
        constraints: int | None = None,
    ) -> Iterator[_Table]:
        data = self.data
        labels = [data.candidates, *([] if data.parses is None else [data.parses])]
        observed = ["Observed"] * bool(data.counts.any())
        header = ["Parse"] * (len(labels) - 1) + observed + list(data.constraints[:constraints])
        for t in range(data.n_tableaux)[:tableaux]:
            start, end = data.offsets[t : t + 2].tolist()
            where = ", ".join(f"{name} {levels[t]}" for name, levels in data.groups.items())
            heads = [[f"{data.inputs[t]} ({where})" if where else data.inputs[t], *header]]
            rows = [
                [column[row] for column in labels]
                + [_number(data.counts[row]) if data.forms[row] == row else ""] * len(observed)
                + [_number(n) if n else "" for n in data.violations[row, :constraints].tolist()]
                for row in range(start, end)[:candidates]
            ]
            if self.weights is not None:
                heads[0] += ["H", "P"]
                gap = [""] * (len(labels) - 1 + len(observed))
                heads.append(["weight", *gap, *map(_fixed, self.weights[:constraints]), "", ""])
                harmony = -data.violations[start:end] @ self.weights
                chances = np.exp(log_softmax(harmony, np.array([0, end - start]), self.temperature))
                for row, h, p in zip(rows, harmony, chances, strict=False):
                    row += [_fixed(h), f"{p:.3f}"]
            plain = [[_one_line(cell) for cell in row] for row in heads + rows]
            yield _Table(plain, len(heads), len(labels))


def show(
    data: Tableaux,
    weights: Mapping[str, float] | xr.DataArray | None = None,
    *,
    temperature: float = 1.0,
    inputs: str | Iterable[str] | None = None,
) -> Display:
    """Lay out tableaux, with MaxEnt harmonies and probabilities if there are weights.

    Parameters
    ----------
    data : Tableaux
    weights : mapping of str to float, DataArray over constraint, or Mode, optional
        One for each constraint, by name.
    temperature : float
        P is proportional to exp(H / temperature).
    inputs : str or iterable of str, optional
        Show only the tableaux of these inputs, in this order.

    Returns
    -------
    Display
        Print it, or call its ``text``, ``html`` or ``latex`` method.
    """
    checked(data, "show")
    if not 0 < temperature < math.inf:
        raise ModelError(f"The temperature must be finite and above zero, not {temperature}.")
    if inputs is not None:
        levels, codes = data.factor("input")
        wanted = locate(inputs, levels, "input")
        if not wanted:
            raise ModelError("Name at least one input to show.")
        data = data.take(np.concatenate([np.flatnonzero(codes == code) for code in wanted]))
    return Display(data, None if weights is None else _weights(data, weights), temperature)


def _weights(data: Tableaux, weights: Any) -> Floats:
    named = by_name(
        weights,
        "Give one weight for each constraint, by name: a dict, or a DataArray whose only "
        "dimension is constraint, such as fit.posterior['weight'].mean(('chain', 'draw')).",
    )
    require_all(named, data.constraints, "weight")
    values = np.array([named[name] for name in data.constraints], np.float64)
    if not np.isfinite(values).all():
        raise ModelError("Every weight must be a finite number.")
    return values


def _number(value: float) -> str:
    return str(int(value)) if value == int(value) else f"{value:.6g}"


def _fixed(value: float) -> str:
    return f"{value:z.2f}"


def _one_line(label: str) -> str:
    return printable(label.replace("\n", " "))


def _width(text: str) -> int:
    """Count a terminal's columns: none for a diacritic, two for a wide character."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def _text(table: _Table) -> str:
    widths = [max(map(_width, column)) for column in zip(*table.rows, strict=True)]
    lines = []
    for row in table.rows:
        pads = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = [c + pads[j] if j < table.labels else pads[j] + c for j, c in enumerate(row)]
        lines.append("  ".join(padded).rstrip())
    lines.insert(table.heads, "  ".join("-" * width for width in widths))
    return "\n".join(lines)


def _html(table: _Table) -> str:
    def line(row: list[str], tag: str) -> str:
        sides = ["left"] * table.labels + ["center"] * len(row)
        parts = zip(row, sides, strict=False)
        inner = (f'<{tag} style="text-align:{side}">{escape(c)}</{tag}>' for c, side in parts)
        return f"<tr>{''.join(inner)}</tr>\n"

    head = "".join(line(row, "th") for row in table.rows[: table.heads])
    body = "".join(line(row, "td") for row in table.rows[table.heads :])
    # The last two classes keep a notebook from taking $...$ in a label for mathematics.
    classes = "tableau tex2jax_ignore mathjax_ignore"
    return f'<table class="{classes}">\n<thead>\n{head}</thead>\n<tbody>\n{body}</tbody>\n</table>'


def _latex(table: _Table) -> str:
    columns = "l" * table.labels + "c" * (len(table.rows[0]) - table.labels)
    lines = [" & ".join(map(_latex_text, row)) + r" \\" for row in table.rows]
    lines.insert(table.heads, r"\hline")
    opening = rf"\begin{{tabular}}{{|{'|'.join(columns)}|}}"
    return "\n".join([opening, r"\hline", *lines, r"\hline", r"\end{tabular}"])


def _latex_text(label: str) -> str:
    text = re.sub(r"(?<=[-,])(?=[-,])", "{}", label.translate(str.maketrans(_LATEX)))
    # After the \\ that ends a row, a * or [ would be taken for its argument.
    return f"{{}}{text}" if text.lstrip().startswith(("*", "[")) else text
