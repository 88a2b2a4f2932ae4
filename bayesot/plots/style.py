"""The look that all figures share."""

import warnings
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.axes import Axes

from bayesot.output import printable

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8A8A8A"
MAX_ROWS = 120

STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # Ships with matplotlib, and covers the IPA.
    "font.size": 9,
    "text.parse_math": False,  # A label with two dollar signs is still a label.
    "text.usetex": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "image.cmap": "cividis",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Journals refuse the default Type 3 fonts.
    "svg.hashsalt": "bayesot",
}


def styled[**P, R](plot: Callable[P, R]) -> Callable[P, R]:
    """Run `plot` under the shared style, leaving the user's own settings alone."""

    @wraps(plot)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            # ArviZ calls parts of xarray that are deprecated, which no user can mend.
            warnings.filterwarnings("ignore", category=FutureWarning, module="arviz")
            return plot(*args, **kwargs)

    return wrapper


def shorten(label: str, most: int = 36) -> str:
    """Put a label on one line, and cut the middle out of a long one."""
    text = printable(str(label)).replace("\n", " ")
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def rows_size(labels: Sequence[str], width: float, pitch: float = 1) -> tuple[float, float]:
    """Return the size in inches of a figure with a row for each label, and `width` beside them."""
    margin = 0.07 * max(len(shorten(label)) for label in labels)
    return width + margin, 1 + pitch * len(labels) * (0.26 if len(labels) <= 20 else 0.16)


def label_rows(axes: Axes, labels: Sequence[str], *, named: bool = True) -> None:
    """Lay out the rows 0, 1, 2 ... from the top, and shade every other one."""
    shown = [shorten(label) for label in labels] * named
    axes.set_yticks(range(len(shown)), shown, size=9 if len(labels) <= 20 else 8)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", top=len(labels) > 30, labeltop=len(labels) > 30)
    axes.spines["left"].set_visible(False)
    for row in range(0, len(labels), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=GREY, alpha=0.1, linewidth=0, zorder=0)
    axes.set_ylim(len(labels) - 0.5, -0.5)
