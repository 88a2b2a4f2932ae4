"""Exact Stochastic OT on Finnish: its speed beside Praat's simulation, and its posterior.

Run as ``python -m analyses.benchmarks.stochastic``, with BAYESOT_CORPUS set.
"""

import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from parselmouth.praat import call
from scipy.special import logsumexp

import bayesot as bo
from analyses.common import corpus
from bayesot.stochastic import log_probabilities
from bayesot.stochastic.graph import layout

FILES = "otsoft/AnttilaFinnishGenitivePlurals.txt", "anttila-praat/Anttila.txt"
PRAAT_TRIALS = 100_000  # For each input: the default of "To output Distributions".


def seconds(job: Callable[[], object], repeat: int) -> float:
    """Return the least processor time of several runs."""
    return min(timeit.repeat(job, timer=time.process_time, number=1, repeat=repeat))


def beside_praat(data: bo.Tableaux, values: np.ndarray) -> dict[str, float]:
    """Time both programs on one grammar, and see how far Praat's estimates fall from ours."""
    with tempfile.TemporaryDirectory() as folder:
        bo.write(data, Path(folder) / "data.Collection")
        grammar = call("Read from file", str(Path(folder) / "data.Collection"))[0]
    for j, value in enumerate(values, start=1):
        call(grammar, "Set ranking", j, value, value)
    simulate = partial(call, grammar, "To output Distributions", PRAAT_TRIALS, 2.0)
    named = dict(zip(data.constraints, values, strict=True))

    def exact() -> np.ndarray:
        layout.cache_clear()  # Each call pays for the model and its graph.
        return bo.StochasticOT(data).probabilities(named).values

    table = simulate()
    counts = np.array([call(table, "Get value", i + 1, 1) for i in range(data.n_candidates)])
    theirs, ours = seconds(simulate, 3), seconds(exact, 20)
    draws = values + np.random.default_rng(0).normal(size=(4000, len(values)))
    each = seconds(partial(log_probabilities, data, draws), 3) / len(draws)
    return {
        "Praat (ms)": 1e3 * theirs,
        "bayesot (ms)": 1e3 * ours,
        "ratio": theirs / ours,
        "in bulk (ms)": 1e3 * each,
        "bulk ratio": theirs / each,
        "largest difference": abs(counts / PRAAT_TRIALS - exact()).max(),
    }


def beside_the_gla(data: bo.Tableaux, learned: np.ndarray) -> dict[str, float]:
    """Fit the posterior, and score it and each run of the GLA on the tokens."""
    model, counts = bo.StochasticOT(data), data.counts[data.counts > 0]
    began = time.perf_counter()
    fit = model.fit(seed=1)
    elapsed = time.perf_counter() - began
    logs = model.log_likelihood(fit).values.reshape(-1, len(counts))
    gla = log_probabilities(data, learned)[:, data.counts > 0] @ counts
    return {
        "fit (s)": elapsed,
        "R-hat": fit.attrs["max_rhat"],
        "bulk ESS": fit.attrs["min_ess_bulk"],
        "divergences": fit.attrs["divergences"],
        "log score": (logsumexp(logs, axis=0) - np.log(len(logs))) @ counts,
        "best GLA run": gla.max(),
        "mean GLA run": gla.mean(),
    }


def main() -> None:
    """Print the table of speeds for both files, and the posterior of the first."""
    speeds: dict[str, dict[str, float]] = {}
    scores: dict[str, dict[str, float]] = {}
    for name in FILES:
        data = bo.read(corpus() / name)
        learned = bo.learn(bo.GLA(), data, runs=10, seed=1)["value"].isel(trial=-1).values
        speeds[Path(name).name] = beside_praat(data, learned[0])
        if not scores:
            scores[Path(name).name] = beside_the_gla(data, learned)
    for table in (speeds, scores):
        print(pd.DataFrame(table).to_string(float_format="{:.5g}".format), end="\n\n")


if __name__ == "__main__":
    main()
