"""The r-volume against the data seen."""

import math

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bayesot.errors import ModelError
from bayesot.plots.style import COLOURS, GREY, styled

_DRAWN = 30


@styled
def volume_curve(run: xr.Dataset) -> Figure:
    """Plot how the remaining rankings shrink as RVL sees tokens, and its errors meanwhile.

    Each error at least halves the prior probability of the remaining rankings, so the errors stay
    below the number of halvings. Thin lines are single runs, and thick ones the mean of all.

    Parameters
    ----------
    run : Dataset
        From `bayesot.learn` with `bayesot.RVL`.
    """
    if "log_volume" not in run:
        raise ModelError("Only RVL records a volume. Give the Dataset from learn(RVL(), data).")
    bits, halvings, errors = np.atleast_2d(
        run["log_volume"] / math.log(2), -run["log_mass"] / math.log(2), run["errors"]
    )
    # Nothing happens once the data have all been seen, which may be early in a long run.
    changes = np.flatnonzero(np.diff(bits).any(axis=0))
    shown = slice(int(1.1 * changes[-1]) + 3 if changes.size else None)
    trials = run["trial"].values[shown]

    figure, (top, bottom) = plt.subplots(2, figsize=(5.5, 4.8), sharex=True)
    for axes, curves, colour, label in (
        (top, bits, COLOURS[0], None),
        (bottom, errors, COLOURS[1], "Errors"),
    ):
        some, mean = curves[:_DRAWN, shown].T, curves.mean(axis=0)[shown]
        axes.step(trials, some, where="post", color=colour, linewidth=0.5, alpha=0.3)
        axes.step(trials, mean, where="post", color=colour, linewidth=2, label=label)
    mean = halvings.mean(axis=0)[shown]
    bottom.step(trials, mean, "--", where="post", color=GREY, label="Bound: halvings so far")
    bottom.legend()
    if trials[-1] > 200:
        bottom.set_xscale("symlog", linthresh=10, linscale=0.5)
    else:
        bottom.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    bottom.xaxis.set_major_formatter("{x:,.0f}")
    first, last = np.median(np.atleast_2d(run["volume"])[:, [0, -1]], axis=0)
    top.set(ylabel="lg r-volume (bits)", title=f"From {first:,.7g} rankings to {last:,.7g}")
    bottom.set(xlabel="Tokens seen", ylabel="Count", xlim=trials[[0, -1]], ylim=(0, None))
    return figure
