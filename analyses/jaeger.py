"""Does a gradual learner acquire Dutch syllables in the order that Jäger (2007) reports?

Faithfulness starts at 0 and markedness at 10, as in his simulation. We do not know his plasticity,
and take 0.1. The GLA learns a Stochastic OT grammar and SGA a MaxEnt grammar, from the same tokens.
"""

from itertools import pairwise

import pandas as pd
import xarray as xr

import bayesot as bo
from analyses.common import write
from bayesot.datasets.dutch import MARKEDNESS
from bayesot.learners import acquisition, predict

INITIAL = {"Faith": 0.0, **dict.fromkeys(MARKEDNESS, 10.0)}
REPORTED = ["Faith", "*ComplexOnset", "*ComplexCoda", "Onset", "*Coda"]


def ending(run: xr.Dataset, data: bo.Tableaux) -> pd.Series:
    """Return the mean final values, and how often a run ends in each step of Jäger's ranking."""
    values = pd.DataFrame(run["value"].isel(trial=-1).to_pandas())[REPORTED]
    holds = values.diff(axis=1).iloc[:, 1:] < -1e-9
    holds.columns = [f"{a} >> {b}" for a, b in pairwise(REPORTED)]
    holds["the whole ranking"] = holds.all(axis=1)
    faithful = float(predict(run).values.mean(axis=0) @ data.counts) / data.n_tokens
    return pd.concat([values.mean(), holds.mean(), pd.Series({"tokens faithful": faithful})])


def main() -> None:
    data = bo.load("dutch")
    runs = {
        kind.__name__: bo.learn(
            kind(plasticity=0.1, initial=INITIAL), data, trials=20_000, runs=1000, seed=1
        )
        for kind in (bo.GLA, bo.SGA)
    }
    acquired = {name: acquisition(run) for name, run in runs.items()}
    orders = {name: each.orders[["share"]].head(4) for name, each in acquired.items()}
    write(
        "jaeger",
        ending=pd.DataFrame({name: ending(run, data) for name, run in runs.items()}),
        median_trial=pd.DataFrame({n: a.trial.to_pandas().median() for n, a in acquired.items()}),
        orders=pd.concat(orders, names=["learner"]),
        **{name.lower(): bo.plots.learning_curves(run) for name, run in runs.items()},
    )


if __name__ == "__main__":
    main()
