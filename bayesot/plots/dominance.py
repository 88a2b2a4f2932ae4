"""The matrix of dominance probabilities."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from bayesot.plots.style import COLOURS, shorten, styled
from bayesot.ranking import Posterior

_WITH_NUMBERS = 14
_WITH_NAMES = 120


@styled
def dominance(posterior: Posterior) -> Figure:
    """Draw the probability that each row's constraint outranks each column's.

    The constraints are sorted by mean rank. A dot, or a bare 1 or 0, marks a certain ranking.
    """
    Posterior.expect(posterior)
    order = np.argsort(-posterior.dominance.values.sum(axis=1).round(9), kind="stable")
    pairs, k = np.ix_(order, order), len(order)
    p, certain = posterior.dominance.values[pairs], posterior.certain.values[pairs]
    names = [shorten(posterior.constraints[c]) for c in order] if k <= _WITH_NAMES else []
    small = k <= _WITH_NUMBERS
    size = 9 if small else 7 if k <= 40 else 6
    side = np.clip(k * (0.42 if small else size / 58), 2.2, 13)
    margin = 0.0085 * size * max(map(len, names), default=0)

    figure, axes = plt.subplots(figsize=(side + margin + 1.5, side + margin + 0.7))
    colours = LinearSegmentedColormap.from_list("dominance", [COLOURS[1], "white", COLOURS[0]])
    image = axes.imshow(
        np.ma.array(p, mask=np.eye(k, dtype=bool)),
        cmap=colours.with_extremes(bad="#DDDDDD"),
        vmin=0,
        vmax=1,
        interpolation="none",
    )
    if small:
        for (row, column), value in np.ndenumerate(p):
            if row != column:
                text = f"{value:.2f}".removeprefix("0")
                text = {"1.00": ">.99", ".00": "<.01"}.get(text, text)
                text = f"{value:.0f}" if certain[row, column] or certain[column, row] else text
                colour = "white" if abs(value - 0.5) > 0.4 else "black"
                axes.text(column, row, text, ha="center", va="center", size=8, color=colour)
    elif names:
        axes.plot(*np.nonzero(certain | certain.T), ".", color="white", markersize=2)
    axes.set_xticks(range(len(names)), names, rotation=90, size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    kind = "" if posterior.dominance.attrs["exact"] else ", estimated by sampling"
    axes.set(title=f"P(row outranks column){kind}", xlabel="below", ylabel="above")
    figure.colorbar(image, ax=axes, shrink=min(0.8, 3 / side), label="probability")
    return figure
