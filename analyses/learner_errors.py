"""How do the errors of RVL, EDCD and the GLA grow with the number of constraints, k?

A language is a random ranking's winners in 200 random tableaux of three candidates, each of which
has one or two marks on about three constraints. All learners see the same 5,000 tokens.
"""

import math
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bayesot as bo
from analyses.common import write
from bayesot.learners import Learner
from bayesot.plots.style import GREY, styled

SIZES = (4, 6, 8, 12, 16, 20)
LANGUAGES, TABLEAUX, CANDIDATES, TRIALS = 10, 200, 3, 5000
# Without evaluation noise, every error of a gradual learner is one of ignorance.
LEARNERS: dict[str, Learner] = {
    "RVL": bo.RVL(),
    "EDCD": bo.EDCD(),
    "GLA": bo.GLA(plasticity=1, noise=0),
    "GLA, Magri's rule": bo.GLA(plasticity=1, noise=0, update="magri"),
    "GLA, noise 2": bo.GLA(plasticity=1),
}


def language(k: int, rng: np.random.Generator) -> bo.Tableaux:
    """Return random tableaux, each with one token of its winner under C1 >> C2 >> ... >> Ck."""
    shape = (TABLEAUX, CANDIDATES, k)
    violations = rng.integers(1, 3, shape) * (rng.random(shape) < 3 / k)
    winners = np.lexsort(violations.transpose(2, 0, 1)[::-1])[:, 0]
    return bo.Tableaux(
        constraints=tuple(f"C{j + 1}" for j in range(k)),
        inputs=tuple(map(str, range(TABLEAUX))),
        offsets=CANDIDATES * np.arange(TABLEAUX + 1),
        candidates=tuple(map(str, range(CANDIDATES))) * TABLEAUX,
        violations=violations.reshape(-1, k).astype(float),
        counts=np.eye(CANDIDATES)[winners].ravel(),
    )


def errors() -> pd.DataFrame:
    """Return each learner's errors on each language."""
    rng, rows = np.random.default_rng(1), {}
    for k in SIZES:
        for seed in range(LANGUAGES):
            data = language(k, rng)
            with warnings.catch_warnings(action="ignore", category=bo.ConvergenceWarning):
                runs = [
                    bo.learn(learner, data, trials=TRIALS, runs=1, seed=seed, thin=TRIALS)
                    for learner in LEARNERS.values()
                ]
            rows[k, seed] = [int(run["errors"][0, -1]) for run in runs]
    return pd.DataFrame(rows, list(LEARNERS)).T.rename_axis(["k", "language"])


@styled
def figure(counts: pd.DataFrame, bound: pd.Series) -> Figure:
    drawn, axes = plt.subplots(figsize=(6.5, 4))
    for name in counts:
        by_size = counts[name].groupby("k")
        (line,) = axes.plot(by_size.median(), marker="o", markersize=3, label=name)
        axes.fill_between(SIZES, by_size.min(), by_size.max(), color=line.get_color(), alpha=0.12)
    axes.plot(bound, "--", color=GREY, label="lg k!")
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set(xlabel="Constraints (k)", ylabel="Errors (median and range)", xticks=SIZES)
    drawn.legend(loc="outside right upper")
    return drawn


def main() -> None:
    counts = errors()
    bound = pd.Series({k: math.log2(math.factorial(k)) for k in SIZES})
    table = counts.groupby("k").median()
    table["RVL at most"], table["lg k!"] = counts["RVL"].groupby("k").max(), bound
    write("learner_errors", median_errors=table, errors=figure(counts, bound))


if __name__ == "__main__":
    main()
