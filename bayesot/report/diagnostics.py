"""ArviZ's diagnostic plots, of the parameters that mixed worst."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import arviz_plots as azp
import xarray as xr
from arviz_base.labels import NoVarLabeller
from matplotlib.figure import Figure

from bayesot.comparison.sensitivity import flatten
from bayesot.plots.style import shorten, styled

_COLUMNS = 3
_VECTOR_DRAWS = 1000


@styled
def trace(fit: xr.DataTree, parameters: Sequence[str]) -> Figure:
    """Draw each chain's draws in order."""
    return _panels(azp.plot_trace, fit, parameters, {"trace": {"linewidth": 0.4, "alpha": 0.7}})


@styled
def ranks(fit: xr.DataTree, parameters: Sequence[str]) -> Figure:
    """Draw how far each chain's ranks are from uniform."""
    # Autocorrelation alone can fail the test of uniformity. Stuck chains would thin to nothing.
    plot = partial(azp.plot_rank, thin=bool(fit.attrs["converged"]))
    return _panels(plot, fit, parameters, {"ecdf_lines": {"linewidth": 0.8}})


@styled
def energy(fit: xr.DataTree) -> Figure:
    """Draw the energy and its transitions."""
    plot = azp.plot_energy(fit, backend="matplotlib", figure_kwargs={"figsize": (7, 2.4)})
    figure = plot.viz["figure"].item()
    figure.axes[0].locator_params(axis="y", integer=True)  # The chains.
    return figure


def _panels(plot: Callable, fit: xr.DataTree, parameters: Sequence[str], visuals: Any) -> Figure:
    posterior = fit["posterior"].to_dataset()
    scalars = posterior[[name for name, variable in posterior.items() if variable.ndim <= 3]]
    shape = posterior.sizes["chain"], posterior.sizes["draw"], -1
    values = flatten(scalars)[list(parameters)].to_numpy().reshape(shape)
    draws = xr.Dataset(
        {"value": (("chain", "draw", "parameter"), values)},
        {"chain": posterior["chain"], "draw": posterior["draw"], "parameter": list(parameters)},
    )
    tree = xr.DataTree.from_dict({"posterior": draws, "sample_stats": fit["sample_stats"]})
    columns = min(_COLUMNS, len(parameters))
    size = 3 * columns, 1.8 * -(-len(parameters) // columns)
    collection = plot(
        tree,
        backend="matplotlib",
        labeller=NoVarLabeller(),
        visuals=visuals,
        col_wrap=columns,
        figure_kwargs={"figsize": size},
    )
    figure = collection.viz["figure"].item()
    for axes in figure.axes:
        # As vectors, long chains take megabytes.
        for lines in (*axes.lines, *axes.collections):
            lines.set_rasterized(shape[1] > _VECTOR_DRAWS)
        axes.set_title(shorten(axes.get_title()), size=9)
    return figure
