"""A learner's runs against the posteriors."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import cycle
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayesot.comparison.positions import FIRM
from bayesot.plots.style import COLOURS, GREY, label_rows, shorten, styled

if TYPE_CHECKING:
    from bayesot.comparison import Contrast

_ROWS = 12
_RUNS = 50
_NUMBER = "{x:,g}"

type _Looks = dict[str, dict]


@styled
def against_learner(result: Contrast) -> Figure:
    """Draw the runs' rates, parameters, firm pairs and errors, each on an axis of its own.

    A panel shows at most 12 rows, and its title says how they were chosen. "(+2)" after an input
    means that it is pooled with two more that have the same violation differences.

    Parameters
    ----------
    result : Contrast
        From `bayesot.against_learner`.
    """
    looks = zip(result.pairs.columns, cycle(COLOURS[:-1]), cycle("osD^v"), strict=False)
    models: _Looks = {name: {"color": colour, "marker": marker} for name, colour, marker in looks}
    panels = [_rates]
    panels += [_parameters] * (result.parameters is not None)
    panels += [_pairs] * (len(result.pairs) > 0)
    panels += [_errors] * (result.errors is not None)
    shape = (2, 2) if len(panels) == 4 else (1, len(panels))
    figure, grid = plt.subplots(*shape, figsize=(4.8 * shape[1], 4 * shape[0]), squeeze=False)
    for panel, axes in zip(panels, grid.flat, strict=True):
        panel(axes, result, models)
    handles = [Line2D([], [], color="black", marker="|", linestyle="")]
    handles += [Line2D([], [], markersize=4, **look) for look in models.values()]
    labels = [f"{result.learner} (each run)", *map(shorten, models)]
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels))
    return figure


def _label(axes: Axes, title: str, labels: Iterable[str], total: int, choice: str) -> None:
    shown = list(labels)
    label_rows(axes, shown)
    axes.set_title(title + f"\n(the {len(shown)} {choice} of {total:,})" * (total > len(shown)))


def _runs(axes: Axes, values: np.ndarray, shift: float) -> None:
    rows = np.broadcast_to(np.arange(values.shape[1]) + shift, values[:_RUNS].shape)
    axes.plot(values[:_RUNS].ravel(), rows.ravel(), "|", color="black", markersize=5, alpha=0.6)


def _rates(axes: Axes, result: Contrast, models: _Looks) -> None:
    total = result.rates.sizes["tableau"]
    rates = result.rates.isel(
        tableau=np.argsort(-result.rates["tokens"].values, stable=True)[:_ROWS]
    )
    excess = 100 * (rates[["learner", "mean", "lower", "upper"]] - rates["observed"])
    shifts = np.linspace(-0.3, 0.3, len(models) + 1)
    _runs(axes, excess["learner"].values, shifts[0])
    for (name, look), shift in zip(models.items(), shifts[1:], strict=True):
        own, y = excess.sel(model=name), np.arange(rates.sizes["tableau"]) + shift
        axes.hlines(y, own["lower"], own["upper"], color=look["color"], linewidth=1.2)
        axes.plot(own["mean"], y, linestyle="", markersize=3, **look)
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    if abs(excess).to_dataarray().max() > 15:
        axes.set_xscale("symlog", linthresh=1, linscale=0.7)
        axes.xaxis.set_major_formatter(_NUMBER)
    axes.set_xlabel("predicted minus observed, in points (89% intervals)")
    columns = (rates[key].values for key in ("input", "inputs", "output", "observed"))
    labels = (
        f"{shorten(given, 10 if n > 1 else 14)}{f' (+{n - 1})' if n > 1 else ''} → "
        f"{shorten(output, 10 if n > 1 else 14)} {rate:.0%}"
        for given, n, output, rate in zip(*columns, strict=True)
    )
    _label(axes, "Rates", labels, total, "commonest")


def _parameters(axes: Axes, result: Contrast, models: _Looks) -> None:
    assert result.parameters is not None
    shown = result.parameters.isel(quantity=slice(_ROWS))
    look, y = models[shown.attrs["model"]], np.arange(shown.sizes["quantity"]) + 0.15
    _runs(axes, shown["learner"].values, -0.15)
    axes.hlines(y, shown["lower"], shown["upper"], color=look["color"], linewidth=1.5)
    axes.plot(shown["mean"], y, linestyle="", markersize=4, **look)
    axes.set_xlabel(f"{shown.attrs['unit']} (89% intervals)")
    total = result.parameters.sizes["quantity"]
    _label(axes, "Parameters that the data identify", shown["quantity"].values, total, "sharpest")


def _pairs(axes: Axes, result: Contrast, models: _Looks) -> None:
    pairs = result.pairs.iloc[np.argsort(result.pairs.mean(axis=1).to_numpy(), stable=True)[:_ROWS]]
    shifts = 0.2 * (np.arange(len(models)) - (len(models) - 1) / 2)
    for (name, look), shift in zip(models.items(), shifts, strict=True):
        axes.plot(pairs[name], np.arange(len(pairs)) + shift, linestyle="", markersize=4, **look)
    for edge in (1 - FIRM, FIRM):
        axes.axvline(edge, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlim=(-0.03, 1.03), xlabel="posterior probability (open between the dots)")
    labels = (f"{shorten(above, 16)} ≫ {shorten(below, 16)}" for above, below in pairs.index)
    title = f"Pairs that {result.learner} orders firmly"
    _label(axes, title, labels, len(result.pairs), "least supported")


def _errors(axes: Axes, result: Contrast, models: _Looks) -> None:
    assert result.errors is not None
    for name, errors in result.errors.items():
        colour = models[name]["color"] if name in models else "black"
        axes.plot(errors / errors.index, color=colour, linewidth=1.2)
    axes.set(xscale="log", xlabel="trial", ylabel="errors per trial so far")
    axes.set_title("Errors on the first run's stream")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter(_NUMBER)
    axes.minorticks_off()
