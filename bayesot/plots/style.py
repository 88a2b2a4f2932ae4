"""The look that all figures share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib as mpl
from cycler import cycler

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#8A8A8A"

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
        with mpl.rc_context(STYLE):
            return plot(*args, **kwargs)

    return wrapper
