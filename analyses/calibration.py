"""Are the posteriors calibrated? Simulation-based calibration of each kind of sampled model.

The last model is a control, fitted under the wrong prior, and should fail.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bayesot as bo
from analyses.common import write
from bayesot.comparison import Calibration
from bayesot.plots.style import COLOURS, GREY, styled
from bayesot.priors import HalfNormal


def models() -> dict[str, tuple]:
    """Return each model, and the one that produces its data."""
    dialects = bo.load("td-deletion").rescale(per_input=20)
    plain = bo.MaxEnt(dialects, prior=HalfNormal(2))
    pooled = replace(plain, by="dialect", spread=HalfNormal(1))
    separable = bo.MaxEnt(bo.load("dutch"))
    return {
        "plain": (plain, plain),
        "plain, default prior": (separable, separable),
        "pooled": (pooled, pooled),
        "wrong prior": (replace(plain, prior=HalfNormal(0.7)), plain),
    }


@styled
def draw(results: dict[str, Calibration]) -> Figure:
    """Draw how far the distribution of each quantity's ranks strays from the uniform one."""
    figure, panels = plt.subplots(1, len(results), figsize=(2.8 * len(results), 3))
    for axes, (name, result) in zip(panels, results.items(), strict=True):
        ranks, n = np.sort(result.ranks, axis=0), len(result.ranks)
        even = (np.arange(n) + 0.5) / n
        band = 2.576 * np.sqrt(even * (1 - even) / n)
        axes.fill_between(even, -band, band, color=GREY, alpha=0.25, linewidth=0)
        axes.plot(ranks, even[:, None] - ranks, color=COLOURS[0], linewidth=0.6, alpha=0.6)
        axes.set(title=f"{name} (p = {result.p_value:.2g})", xlabel="rank of the true value")
    panels[0].set_ylabel("excess over uniform (99% pointwise band)")
    return figure


def main() -> None:
    """Calibrate each model, on all cores."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=300)
    n = parser.parse_args().replications
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as executor:
        results = {
            name: bo.calibrate(model, n, truth=truth, seed=1, executor=executor)
            for name, (model, truth) in models().items()
        }
    rows = {
        name: {
            "quantities": len(result.table),
            "coverage": result.table["coverage"].mean(),
            "unconverged": result.unconverged,
            "p_value": result.p_value,
            "passed": result.passed,
        }
        for name, result in results.items()
    }
    quantities = pd.concat({name: result.table for name, result in results.items()})
    summary = pd.DataFrame.from_dict(rows, orient="index")
    write("calibration", quantities=quantities, summary=summary, ranks=draw(results))


if __name__ == "__main__":
    main()
