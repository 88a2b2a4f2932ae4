"""Trials per second of the GLA and SGA, beside Praat's batch learner, on one core each.

Both learn the same data from the same start at plasticity 0.1. Our time is the whole `learn`
call, set-up included. Praat's is its Learn command alone, after it has read the files.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import parselmouth
from parselmouth.praat import call

import bayesot as bo
from analyses.common import corpus, write

STRATEGIES = {"stochastic-ot": "OptimalityTheory", "maxent": "MaximumEntropy"}
REPEATS = 3


def in_praat(data: bo.Tableaux) -> tuple[Any, Any]:
    """Return the data as Praat's OTGrammar and PairDistribution."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.Collection"
        bo.write(data, path)
        grammar, pairs = parselmouth.praat.run(f'Read from file: "{path}"')
    call(pairs, "Remove zero weights")  # Praat goes through every pair to draw a token.
    return grammar, pairs


def praat_learn(grammar: Any, pairs: Any, trials: int, noise: float = 2.0) -> None:
    """Go on learning in Praat, with the symmetric rule at a constant plasticity of 0.1."""
    call([grammar, pairs], "Learn", noise, "Symmetric all", 0.1, trials, 1.0, 1, 0.0, False, 1)


def seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def race(data: bo.Tableaux, grammar: str, trials: int) -> tuple[float, float]:
    """Return our best rate and Praat's, in millions of trials a second."""
    start = 100.0 if grammar == "stochastic-ot" else 0.0
    learner = bo.GLA(0.1, initial=start, grammar=grammar)
    bo.learn(learner, data, trials=1, runs=1)  # Loads the compiled code.
    theirs, pairs = in_praat(data)
    call(theirs, "Set decision strategy", STRATEGIES[grammar])
    times = []
    for seed in range(REPEATS):
        call(theirs, "Reset all rankings", start)
        ours = partial(bo.learn, learner, data, trials=trials, runs=1, seed=seed)
        praat = partial(praat_learn, theirs, pairs, trials, learner.noise or 0.0)
        times.append((seconds(ours), seconds(praat)))
    first, second = (trials / min(side) / 1e6 for side in zip(*times, strict=True))
    return first, second


def main() -> None:
    seto = bo.read(corpus() / "vesik" / "seto.txt")
    finnish = bo.read(corpus() / "anttila-praat" / "Anttila.txt")
    cases = [
        ("dutch", bo.load("dutch"), "stochastic-ot", 3_000_000, 5),
        ("dutch", bo.load("dutch"), "maxent", 2_000_000, 2),
        ("finnish, 11 constraints", finnish, "stochastic-ot", 2_000_000, 2),
        ("seto, 78 constraints", seto, "stochastic-ot", 300_000, 2),
        ("seto, 78 constraints", seto, "maxent", 200_000, 2),
    ]
    rows = {}
    for name, data, grammar, trials, target in cases:
        ours, praat = race(data, grammar, trials)
        rows[name, grammar] = (ours, praat, ours / praat, target)
    columns = ["bayesot (million/s)", "Praat (million/s)", "ratio", "target"]
    write("benchmarks", learning=pd.DataFrame(rows, columns).T.rename_axis(["data", "grammar"]))


if __name__ == "__main__":
    main()
