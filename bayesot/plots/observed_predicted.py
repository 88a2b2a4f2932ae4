"""Predicted rates against observed ones."""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from bayesot.errors import ModelError
from bayesot.plots.style import COLOURS, GREY, shorten, styled
from bayesot.tableaux import Floats

_MOST_POINTS = 400
_BINS = 20
_LABELS = 5
_MISFIT = 0.05


@styled
def observed_predicted(rates: xr.Dataset) -> Figure:
    """Plot each form's observed rate against its predicted rate, and name the worst misfits.

    Past 400 forms, most of which have few tokens, it shows their density, and the mean observed
    rate in each twentieth of the predicted range.

    Parameters
    ----------
    rates : Dataset
        From ``model.rates(fit)``.
    """
    if not isinstance(rates, xr.Dataset) or not {"mean", "observed"} <= set(rates):
        raise ModelError("Give the Dataset that model.rates(fit) returned.")
    rates = rates.isel(candidate=rates["observed"].notnull().values)
    if not rates.sizes["candidate"]:
        raise ModelError("These tableaux have no observations to plot the predictions against.")
    figure, axes = plt.subplots(figsize=(5, 4.6))
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, zorder=1.5)
    if rates.sizes["candidate"] <= _MOST_POINTS:
        _points(axes, rates)
    else:
        _density(axes, rates["mean"].values, rates["observed"].values)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    axes.set(xlabel="predicted rate", ylabel="observed rate")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center")
    return figure


def _points(axes: Axes, rates: xr.Dataset) -> None:
    x, y = rates["mean"].values, rates["observed"].values
    axes.hlines(y, rates["lower"], rates["upper"], color=COLOURS[0], linewidth=1, alpha=0.5)
    label = "a form"
    if (rates["lower"] < rates["upper"]).any():
        label += f": mean and {rates.attrs['prob']:.0%} interval"
    axes.scatter(x, y, s=14, color=COLOURS[0], linewidths=0, label=label, zorder=3)
    # A form that is too rare has a rival that is too common, so one side names them all.
    heights: list[float] = []
    for i in np.argsort(x - y, kind="stable"):
        if y[i] - x[i] < _MISFIT or len(heights) == _LABELS:
            break
        if all(abs(y[i] - height) > 0.025 for height in heights):
            heights.append(y[i])
            text = " → ".join(shorten(rates[key].values[i], 18) for key in ("input", "output"))
            side, end = (-1, "lower") if x[i] > 0.5 else (1, "upper")
            axes.annotate(
                text,
                (rates[end].values[i], y[i]),
                (3 * side, 0),
                textcoords="offset points",
                ha="right" if side < 0 else "left",
                va="center",
                fontsize=7,
                bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5},
            )


def _density(axes: Axes, x: Floats, y: Floats) -> None:
    cells = axes.hexbin(x, y, gridsize=30, extent=(0, 1, 0, 1), bins="log", cmap="cividis_r")
    cells.set_linewidth(0)
    bar = axes.figure.colorbar(cells, ax=axes, label="forms", shrink=0.7, format="{x:,.0f}")
    bar.minorticks_off()
    group = np.unique(np.minimum(x * _BINS, _BINS - 1).astype(int), return_inverse=True)[1]
    forms = np.bincount(group)
    x, y = (np.bincount(group, values) / forms for values in (x, y))
    label = "mean of forms predicted alike (larger for more forms)"
    axes.scatter(x, y, 3 + 14 * np.log10(forms), COLOURS[1], linewidths=0, label=label, zorder=3)
