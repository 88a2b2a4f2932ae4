"""The posterior of each weight."""

import arviz_plots as azp
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from bayesot.comparison.entries import main_variable
from bayesot.plots.style import MAX_ROWS, label_rows, rows_size, styled
from bayesot.tableaux import Floats


@styled
def weights(fit: xr.DataTree) -> Figure:
    """Draw ArviZ's forest plot of the weights or ranking values, largest first.

    Each has its mean, and its 50% and 89% intervals. If the fit did not converge, each chain is
    drawn by itself. Of more than 120 constraints, the largest 120 are shown.

    Parameters
    ----------
    fit : DataTree
        From `MaxEnt.fit` or `StochasticOT.fit`.
    """
    draws = main_variable(fit)
    total, combined = draws.sizes["constraint"], bool(fit.attrs.get("converged", 1))
    order = np.argsort(-draws.mean(["chain", "draw"]).values, kind="stable")[:MAX_ROWS]
    draws = draws.isel(constraint=order)
    names, chains = draws["constraint"].values.tolist(), draws.sizes["chain"]
    rows: Floats = np.arange(len(names), dtype=float)
    if not combined:
        rows = (rows + np.linspace(-0.32, 0.32, chains)[:, None]).ravel()
    collection = azp.PlotCollection.grid(
        draws.to_dataset().expand_dims(column=["labels", "forest"]),
        backend="matplotlib",
        cols=["column"],
        aes={"y": ["constraint"], "overlay": ["constraint"]}
        if combined
        else {"y": ["chain", "constraint"], "color": ["chain"]},
        y=rows,
        figure_kwargs={"figsize": rows_size(names, 5, 1 if combined else max(1, chains / 4))},
    )
    thin = 1 if combined else 0.5
    azp.plot_forest(
        xr.DataTree.from_dict({"posterior": draws.to_dataset()}),
        plot_collection=collection,
        combined=combined,
        labels=[],
        point_estimate="mean",
        ci_kind="eti",
        ci_probs=(0.5, 0.89),
        visuals={
            "trunk": {"width": 3.5 * thin},
            "twig": {"width": 1.2 * thin},
            "point_estimate": {"size": 22 * thin**2},
        },
    )
    figure = collection.viz["figure"].item()
    # Labels on the axis take the room that they need, which ArviZ's own column does not.
    unused, axes = figure.axes
    unused.remove()
    axes.set_subplotspec(figure.add_gridspec()[0])
    label_rows(axes, names)
    if draws.min() >= 0:
        axes.set_xlim(left=0)
    unit = "Weight" if draws.name == "weight" else "Ranking value"
    axes.set_xlabel(f"{unit}: mean, 50% and 89% intervals")
    remarks = ["Not converged: each chain by itself"] * (not combined)
    remarks += [f"The largest {len(names)} of {total:,}"] * (total > len(names))
    axes.set_title(". ".join(remarks))
    return figure
