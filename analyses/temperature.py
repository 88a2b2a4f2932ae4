"""As temperature takes a grammar from categorical to free variation, which theory keeps up?

One MaxEnt grammar of Tagalog nasal substitution, with invented weights, produces 200 tokens for
each input at each temperature. Two posteriors and two learners are scored by leaving out a token,
and the temperature is estimated back from the known weights.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bayesot as bo
from analyses.common import write
from bayesot.comparison import standard_fits
from bayesot.plots.style import GREY, styled

# As the temperature falls to 0, this grammar substitutes p, t, k and b, but neither d nor g.
WEIGHTS = {"NasSub": 3.0, "*NC": 4.0, "*Associate": 1.0, "*[m": 1.0, "*[n": 2.0, "*[ŋ": 1.0}
TEMPERATURES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


def trial(temperature: float, seed: int) -> pd.Series:
    """Return each theory's log score per token, and the posterior of the temperature."""
    truth = bo.MaxEnt(bo.load("tagalog"), temperature=temperature)
    data = bo.simulate(truth, WEIGHTS, per_input=200, seed=seed)
    fitted = standard_fits(data, ["maxent", "ot"], seed=seed)
    models = {**fitted.fits, "GLA": fitted.run, "SGA": bo.learn(bo.SGA(), data, seed=seed)}
    scores = bo.compare(models, seed=seed).loc[list(models), "elpd"] / data.n_tokens
    scores["truth"] = truth.log_predict(WEIGHTS).values @ data.counts / data.n_tokens
    known = {name: bo.priors.Fixed(weight) for name, weight in WEIGHTS.items()}
    fit = bo.MaxEnt(data, priors=known, temperature=bo.priors.LogNormal(0, 2)).fit(seed=seed)
    estimate = np.quantile(fit["posterior"]["temperature"], [0.055, 0.5, 0.945])
    return pd.concat([scores, pd.Series(estimate, ["lower", "median", "upper"])])


@styled
def draw(table: pd.DataFrame) -> Figure:
    """Draw the true rates, each theory's shortfall, and the estimated temperature."""
    figure, (rates, scores, estimates) = plt.subplots(1, 3, figsize=(11, 3.4), sharex=True)
    data, sweep = bo.load("tagalog"), np.geomspace(TEMPERATURES[0], TEMPERATURES[-1], 200)
    p = np.array([bo.MaxEnt(data).predict(WEIGHTS, temperature=t) for t in sweep])
    rates.plot(sweep, p[:, data.offsets[:-1]], label=data.inputs)
    rates.set(xscale="log", ylabel=f"true rate of {data.candidates[0]!r}")
    for name in table.columns[: table.columns.get_loc("truth")]:
        scores.plot(table[name] - table["truth"], "o-", markersize=3, label=name)
    scores.set(ylabel="log score per token, less the truth's")
    estimates.plot(sweep, sweep, color=GREY, linewidth=0.8)
    estimates.vlines(table.index, table["lower"], table["upper"])
    estimates.plot(table["median"], "o", markersize=3)
    estimates.set(yscale="log", ylabel="estimated temperature (89% interval)")
    for axis in (rates.xaxis, estimates.yaxis):
        axis.set_major_formatter("{x:g}")
    for axes in (rates, scores):
        axes.legend()
    figure.supxlabel("true temperature", fontsize="medium")
    return figure


def main() -> None:
    """Run the sweep."""
    rows = {t: trial(t, seed) for seed, t in enumerate(TEMPERATURES)}
    table = pd.DataFrame(rows).T.rename_axis("temperature")
    write("temperature", scores=table, sweep=draw(table))


if __name__ == "__main__":
    main()
