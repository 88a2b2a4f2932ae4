"""The weights of each speaker, dialect or item, against the population's."""

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from bayesot.comparison.entries import main_variable
from bayesot.comparison.predictive import INTERVAL
from bayesot.errors import locate
from bayesot.plots.style import COLOURS, MAX_ROWS, label_rows, rows_size, shorten, styled


@styled
def group_weights(fit: xr.DataTree, by: str = "speaker") -> Figure:
    """Draw the population's weights, each level's mean weights, and the spread between levels.

    Parameters
    ----------
    fit : DataTree
        From a `MaxEnt` with ``by=``.
    by : str
        One of its groups.
    """
    population, posterior = main_variable(fit), fit["posterior"].to_dataset()
    groups = [str(name).removesuffix("_spread") for name in posterior if "_spread" in str(name)]
    locate([by], groups, "group")
    spread = posterior[f"{by}_spread"].rename({f"{by}_constraint": "constraint"})
    mean = population.sel(constraint=spread["constraint"]).mean(["chain", "draw"]).to_series()
    names = list(mean.sort_values(ascending=False, kind="stable").index[:MAX_ROWS])
    rows, size = np.arange(len(names)), rows_size(names, 7, 1.3)
    figure, (left, right) = plt.subplots(1, 2, figsize=size, width_ratios=(2, 1))
    own = posterior[f"{by}_weight"].sel(constraint=names).mean(["chain", "draw"]).values
    heights = np.broadcast_to(rows + 0.17, own.shape).ravel()
    left.plot(own.ravel(), heights, "|", color=COLOURS[1], label=f"Mean of one {shorten(by)}")
    for axes, draws, y, label in (
        (left, population, rows - 0.17, "Population: mean and 89% interval"),
        (right, spread, rows, None),
    ):
        values = draws.sel(constraint=names).values.reshape(-1, len(names))
        axes.hlines(y, *np.quantile(values, INTERVAL, axis=0), color=COLOURS[0])
        axes.plot(values.mean(axis=0), y, "o", color=COLOURS[0], markersize=4, label=label)
        label_rows(axes, names, named=axes is left)
    left.set_xlabel("Weight")
    right.set(xlabel=f"Standard deviation by {shorten(by)}", xlim=(0, None))
    figure.legend(loc="outside upper center", ncols=2)
    return figure
