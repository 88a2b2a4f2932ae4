"""The Hasse diagram of a posterior over rankings."""

import textwrap
from itertools import batched, pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.optimize import isotonic_regression

from bayesot.errors import ModelError
from bayesot.plots.style import COLOURS, GREY, shorten, styled
from bayesot.ranking import Posterior
from bayesot.ranking.ercs import Mask
from bayesot.tableaux import Floats, Ints, factorize

# In inches, for 8-point type.
_LETTER, _LINE, _PAD, _GAP = 0.068, 0.135, 0.12, 0.7
_LARGEST = 40
_WITH_NUMBERS = 20


@styled
def hasse(posterior: Posterior, probable: float = 0.9) -> Figure:
    """Draw the certain rankings as solid lines, and the probable ones as dashed lines.

    Constraints with the same lines share a box. A condition such as "A or B above C" is no line;
    `Posterior.conditions` lists those too.

    Parameters
    ----------
    posterior : Posterior
    probable : float
        The least probability of a dashed line, above 0.5. With 1 there are none.
    """
    Posterior.expect(posterior)
    if not 0.5 < probable <= 1:
        raise ModelError(f"probable must be above 0.5 and at most 1, not {probable!r}.")
    p, certain = posterior.dominance.values, posterior.certain.values
    height = p.sum(axis=1)
    # Probable pairs can go in a circle. Keeping those that agree with the mean ranks cannot.
    above = certain | (p >= probable) & (height[:, None] > height) & (probable < 1)
    linked = np.flatnonzero((above | above.T).any(axis=1))
    linked = linked[np.argsort(-height[linked], kind="stable")]
    roles = np.hstack([above, above.T, certain, certain.T])[linked]
    _, box = factorize(map(np.ndarray.tobytes, roles))
    boxes = [linked[box == i] for i in range(box.max(initial=-1) + 1)]
    heads = np.ix_(*[[members[0] for members in boxes]] * 2)
    solid = _cover(certain[heads])
    lines = np.argwhere(solid | _cover(above[heads]))
    labels = [_label([posterior.constraints[c] for c in np.sort(members)]) for members in boxes]
    x, wide, bands, routes = _lay_out(labels, lines)

    alone = [shorten(name) for c, name in enumerate(posterior.constraints) if c not in linked]
    left, right = (x - wide / 2).min(initial=0), (x + wide / 2).max(initial=0)
    width, middle = max(right - left + 0.4, 4.4), (left + right) / 2
    note = (
        textwrap.wrap("Without lines: " + ", ".join(alone), int(width / _LETTER)) if alone else []
    )
    floor = bands.min(initial=0) - 0.2
    bottom = floor - _LINE * len(note) - 0.4
    scale = min(1, _LARGEST / max(width, -bottom))
    figure, axes = plt.subplots(figsize=(width * scale, (0.1 - bottom) * scale), layout="none")
    axes.set(
        position=(0, 0, 1, 1), xlim=(middle - width / 2, middle + width / 2), ylim=(bottom, 0.1)
    )
    axes.set_axis_off()

    styles: dict[bool, dict[str, Any]] = {
        True: {"color": "#333333"},
        False: {"color": COLOURS[1], "linestyle": (0, (3, 2))},
    }
    font = {"size": 8 * scale, "ha": "center", "va": "center"}
    for (a, b), route in zip(lines, routes, strict=True):
        xs, ys = np.repeat(x[route], 2), bands[route].ravel()
        axes.plot(xs[:-1], ys[:-1], linewidth=0.8 * scale, **styles[bool(solid[a, b])])
        if not solid[a, b] and len(lines) - solid.sum() <= _WITH_NUMBERS:
            least = p[np.ix_(boxes[a], boxes[b])].min()
            axes.text(
                0.4 * xs[1] + 0.6 * xs[2],
                0.4 * ys[1] + 0.6 * ys[2],
                ">.99" if least >= 0.995 else f"{least:.2f}"[1:],
                font | {"size": 7 * scale, "color": COLOURS[1]},
                bbox={"color": "white", "pad": 0.5},
            )
    frame = {"boxstyle": "round", "facecolor": "white", "edgecolor": GREY, "linewidth": 0.6}
    for i, names in enumerate(labels):
        axes.text(x[i], bands[i, 0], "\n".join(names), font | {"va": "top"}, bbox=frame)
    axes.text(middle, floor, "\n".join(note), font | {"va": "top"})
    estimated = "" if posterior.dominance.attrs["exact"] else " (estimated)"
    keys = {True: "certain", False: f"probability at least {probable:g}{estimated}"}
    drawn = sorted({bool(solid[a, b]) for a, b in lines}, reverse=True)
    if handles := [Line2D([], [], linewidth=0.8, label=keys[k], **styles[k]) for k in drawn]:
        axes.legend(handles=handles, loc="lower center", ncols=2, fontsize=8)
    return figure


def _label(names: list[str]) -> list[str]:
    """Return the lines of a box, with several names to a line if there are many."""
    return [",  ".join(line) for line in batched(map(shorten, names), 1 + len(names) // 12)]


def _cover(above: Mask) -> Mask:
    """Drop the pairs that a longer path implies. Each pair points to a later index."""
    beyond = np.zeros_like(above)
    for a in reversed(range(len(above))):
        beyond[a] = (above[above[a]] | beyond[above[a]]).any(axis=0)
    return above & ~beyond


def _lay_out(
    labels: list[list[str]], lines: Ints
) -> tuple[Floats, Floats, Floats, list[list[int]]]:
    """Return each node's x, its width, its layer's top and bottom, and each line's nodes.

    The boxes come first. A line gets a node of its own in each layer that it passes through.
    """
    layers = [0] * len(labels)
    for a, b in lines:
        layers[b] = max(layers[b], layers[a] + 1)
    for a in reversed(range(len(labels))):  # A box on top of nothing sinks to what it is above.
        if a not in lines[:, 1]:
            layers[a] = min(layers[b] for b in lines[lines[:, 0] == a, 1]) - 1
    routes = []
    for a, b in lines.tolist():
        between = range(layers[a] + 1, layers[b])
        routes.append([a, *range(len(layers), len(layers) + len(between)), b])
        layers += between
    layer, n = np.array(layers, int), len(labels)
    wide, tall = np.full(len(layer), 0.06), np.zeros(len(layer))
    wide[:n] = [_LETTER * max(map(len, names)) + 2 * _PAD for names in labels]
    tall[:n] = [_LINE * len(names) for names in labels]
    rows = [np.flatnonzero(layer == i) for i in np.unique(layer)]
    bands, top = np.zeros((len(layer), 2)), 0.0
    for row in rows:
        bands[row] = top, top - tall[row].max()
        top -= tall[row].max() + _GAP * (1 + len(row) / 30)

    steps = np.array([pair for route in routes for pair in pairwise(route)], int).reshape(-1, 2)
    ends, starts = np.concatenate([steps, steps[:, ::-1]]).T
    x, degree = np.zeros(len(layer)), np.bincount(ends)
    for row in (rows + rows[::-1]) * 12:
        # Each node goes as near the mean of its neighbours as the others in its layer allow.
        wanted = np.bincount(ends, x[starts]) / degree
        row = row[np.argsort(wanted[row], kind="stable")]
        packed = np.cumsum(wide[row]) - wide[row] / 2
        x[row] = isotonic_regression(wanted[row] - packed).x + packed
    return x, wide, bands, routes
