"""Which of the GLA's numbers do the Dutch and the Finnish data support?

Dutch is categorical, and the learner starts as Jäger's does. Finnish is variable. Its harmonically
bounded tokens make the GLA's log score minus infinity, so it is run again without them. Boersma
and Hayes's larger Finnish set is added if BAYESOT_CORPUS is set.
"""

import os

import bayesot as bo
from analyses.common import corpus, write
from bayesot.comparison import standard_fits
from bayesot.datasets.dutch import MARKEDNESS
from bayesot.ranking.ercs import bounded


def study(name: str, data: bo.Tableaux, learner: bo.GLA, trials: int = 1000) -> None:
    """Write the table, the pairs and the figure of one dataset, with errors over `trials`."""
    run = bo.learn(learner, data, runs=20, seed=1)
    result = bo.against_learner(run, standard_fits(data, seed=1).fits, trials=trials, seed=1)
    print("", name, *result.findings, sep="\n")
    figure = bo.plots.against_learner(result)
    results = {name: result.summary(), f"{name}-pairs": result.pairs, f"{name}-figure": figure}
    write("gla_against_posteriors", **results)  # type: ignore[arg-type]


def main() -> None:
    """Run each study."""
    child = bo.GLA(plasticity=0.1, initial={"Faith": 0.0, **dict.fromkeys(MARKEDNESS, 10.0)})
    study("dutch", bo.load("dutch"), child, 10_000)
    finnish = bo.load("finnish")
    study("finnish", finnish, bo.GLA())
    study("finnish-possible", finnish.with_counts(finnish.counts * ~bounded(finnish)), bo.GLA(), 0)
    if os.environ.get("BAYESOT_CORPUS"):
        study(
            "finnish-full", bo.read(corpus() / "otsoft/AnttilaFinnishGenitivePlurals.txt"), bo.GLA()
        )


if __name__ == "__main__":
    main()
