"""MaxEnt weights, OT ranks and a learner's values, side by side."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from bayesot.comparison.entries import main_variable
from bayesot.comparison.predictive import INTERVAL
from bayesot.errors import ModelError
from bayesot.learners import learner_of
from bayesot.plots.style import COLOURS, MAX_ROWS, label_rows, rows_size, styled
from bayesot.ranking import Posterior
from bayesot.sampling.prediction import Mode

_RUNS = 50
_WIDE = 100


@styled
def estimates(
    fit: xr.DataTree | Mode | None = None,
    ranking: Posterior | None = None,
    run: xr.Dataset | None = None,
) -> Figure:
    """Draw each analysis on an axis of its own, with stronger constraints to the right.

    The first analysis orders the rows. Of more than 120 constraints, its top 120 are shown.

    Parameters
    ----------
    fit : DataTree or Mode, optional
        Of MaxEnt or Stochastic OT.
    ranking : Posterior, optional
        From `OT.fit`.
    run : Dataset, optional
        From `bayesot.learn`.
    """
    panels: list[tuple[Any, Any, xr.DataArray]] = []
    if fit is not None:
        draws = fit.weights if isinstance(fit, Mode) else main_variable(fit)
        panels.append((_posterior, fit, draws))
    if ranking is not None:
        panels.append((_ranks, ranking, Posterior.expect(ranking).ranks))
    if run is not None:
        panels.append((_runs, run, run["value"].isel(trial=-1)))
    if not panels:
        raise ModelError("Give a fit, a posterior over rankings, a learner's run, or several.")
    first = panels[0][2]
    everyone = set(first["constraint"].values)
    if any(set(values["constraint"].values) != everyone for _, _, values in panels):
        raise ModelError("The analyses must have the same constraints to stand side by side.")
    height = -first * first["rank"] if "rank" in first.dims else first
    height = height.mean([dim for dim in height.dims if dim != "constraint"]).to_series()
    names = list(height.sort_values(ascending=False, kind="stable").index[:MAX_ROWS])
    width, tall = rows_size(names, 2.6 * len(panels))
    figure, grid = plt.subplots(1, len(panels), figsize=(width, tall + 0.2), squeeze=False)
    for axes, (draw, source, values) in zip(grid.flat, panels, strict=True):
        draw(axes, source, values.sel(constraint=names).transpose(..., "constraint"))
        label_rows(axes, names, named=axes is grid[0, 0])
    if len(names) < len(everyone):
        figure.suptitle(f"The top {len(names)} of {len(everyone):,} constraints")
    return figure


def _posterior(axes: Axes, fit: xr.DataTree | Mode, draws: xr.DataArray) -> None:
    values = draws.values.reshape(-1, draws.sizes["constraint"])
    rows, summary = np.arange(values.shape[1]), "mode"
    title, unit = ("MaxEnt", "Weight") if draws.name == "weight" else ("Stochastic OT", "Value")
    if not isinstance(fit, Mode):
        axes.hlines(rows, *np.quantile(values, INTERVAL, axis=0), color=COLOURS[0])
        summary = "mean, 89% interval"
        title += " (not converged)" * (not fit.attrs.get("converged", 1))
    axes.plot(values.mean(axis=0), rows, "o", color=COLOURS[0], markersize=4, clip_on=False)
    if values.min() >= 0:
        axes.set_xlim(left=0)
    axes.set(title=title, xlabel=f"{unit}: {summary}")


def _ranks(axes: Axes, ranking: Posterior, ranks: xr.DataArray) -> None:
    p, k = ranks.values, ranks.sizes["rank"]
    rows, below = np.arange(p.shape[1]), p.cumsum(axis=0)
    lower, upper = (1 + (below < level - 1e-9).sum(axis=0) for level in INTERVAL)
    axes.hlines(rows, lower, upper, color=COLOURS[2])
    axes.plot(ranks["rank"].values @ p, rows, "s", color=COLOURS[2], markersize=3.5)
    ticks = MaxNLocator(5, integer=True, min_n_ticks=1).tick_values(0, k)
    axes.set_xticks([1, *(tick for tick in ticks if 1 < tick <= k)])
    margin = max(0.4, k / 30)
    title = "OT" + " with slips" * bool(ranking.model.slip)
    title += " (estimated)" * (not ranks.attrs["exact"])
    axes.set(xlim=(k + margin, 1 - margin), title=title, xlabel="Rank: mean, 89% interval")


def _runs(axes: Axes, run: xr.Dataset, final: xr.DataArray) -> None:
    values = np.atleast_2d(final.values)[:_RUNS]
    rows = np.broadcast_to(np.arange(values.shape[1]), values.shape)
    weighted = getattr(learner_of(run), "weighted", False)
    label = f"{'Weight' if weighted else 'Value'}: the end of each run"
    axes.locator_params(axis="x", nbins=5)
    if not weighted and np.ptp(values) > _WIDE:
        # Only nearby values interact, and one that has sunk far would hide their differences.
        values = values - np.median(values, axis=1, keepdims=True)
        label = "Value minus each run's median"
        axes.set_xscale("symlog", linthresh=10)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.tick_params(axis="x", labelsize=8)
    axes.plot(values.ravel(), rows.ravel(), "|", color=COLOURS[1], markersize=7)
    title = run.attrs["learner"] + " (drifting)" * bool(run["drifting"].any())
    axes.set(title=title, xlabel=label)
