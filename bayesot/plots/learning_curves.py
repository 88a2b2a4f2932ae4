"""A learner's values and errors, trial by trial."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bayesot.comparison.predictive import INTERVAL
from bayesot.errors import locate
from bayesot.learners import learner_of
from bayesot.plots.style import COLOURS, GREY, shorten, styled
from bayesot.prose import plural

_DASHES = ("-", "--", ":")
_NAMED = 2 * len(COLOURS)
_VALUES = {"EDCD": "Stratum (0 is the top)", "RVL": "Constraints outranked"}


@styled
def learning_curves(run: xr.Dataset, *, constraints: Sequence[str] | None = None) -> Figure:
    """Plot each constraint's value, and the rate of errors, against the trial.

    A line is the mean over the runs, and its band holds 89% of them. The trials lie on a log
    scale, unless the run was thinned evenly or is short.

    Parameters
    ----------
    run : Dataset
        From `bayesot.learn`.
    constraints : list of str, optional
        The ones to name. By default all, or the 14 that move most. The others are grey.
    """
    weighted = getattr(learner_of(run), "weighted", False)
    run = run if "run" in run.dims else run.expand_dims("run")
    names, trials = run["constraint"].values.tolist(), run["trial"].values
    values = run["value"].values
    mean = values.mean(axis=0)
    if constraints is None:
        named = np.argsort(-np.ptp(mean, axis=0), kind="stable")[:_NAMED].tolist()
    else:
        named = locate(constraints, names)
    named.sort(key=lambda j: -mean[-1, j])

    figure, (top, bottom) = plt.subplots(2, figsize=(7, 4.8), sharex=True, height_ratios=(3, 1))
    handles = []
    if others := [j for j in range(len(names)) if j not in named]:
        top.plot(trials, mean[:, others], color=GREY, linewidth=0.5, alpha=0.6)
    for i, j in enumerate(named):
        colour, dashes = COLOURS[i % len(COLOURS)], _DASHES[i // len(COLOURS) % len(_DASHES)]
        band = np.quantile(values[..., j], INTERVAL, axis=0)
        top.fill_between(trials, *band, color=colour, alpha=0.12, linewidth=0)
        handles += top.plot(trials, mean[:, j], color=colour, linestyle=dashes)
    labels = [shorten(names[j]) for j in named]
    if others:
        handles.append(Line2D([], [], color=GREY, linewidth=0.5))
        labels.append(f"{len(others)} more")
    figure.legend(handles, labels, loc="outside right upper")

    # About 40 bins: the rate between two neighbouring trials is all noise.
    edges = np.unique(np.linspace(0, len(trials) - 1, 41).round().astype(int))
    rate = np.diff(run["errors"].values.mean(axis=0)[edges]) / np.diff(trials[edges])
    bottom.stairs(rate, trials[edges], color="black", baseline=None)
    if len(np.unique(np.diff(trials))) > 2:
        bottom.set_xscale("symlog", linthresh=10, linscale=0.5)
    bottom.xaxis.set_major_formatter("{x:,.0f}")
    bottom.set(xlabel="Trial", ylabel="Error rate", xlim=trials[[0, -1]], ylim=(0, None))

    name, runs = run.attrs["learner"], len(values)
    title = f"{name}, {plural(runs, 'run')}"
    if unsettled := runs - int(run["converged"].sum()):
        title += f" ({unsettled:,} not converged)"
    top.set(title=title, ylabel=_VALUES.get(name, "Weight" if weighted else "Ranking value"))
    return figure
