"""Which ranking bias do adult Dutch and the order of acquisition support?

The stages are those of Jäger's (2007) rerun of Boersma and Levelt's (2000) model of Dutch
children, as transcribed by the linglib project. They are one idealised learner, not the children's
records. The stages describe that one learner, so their evidence must not be multiplied.
"""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import bayesot as bo
from analyses.common import write
from bayesot.plots.style import GREY, styled
from bayesot.priors import Flat, Mallows, MarkednessBias, Pairwise
from bayesot.ranking import Strength, bayes_factors, bias_strength, ercs
from bayesot.tableaux import Tableaux

STAGES = {
    "CV only": ["CV"],
    "with codas": ["CV", "CVC"],
    "with onsetless": ["CV", "CVC", "V", "VC"],
}
# Faith overtakes the lowest markedness constraint first, so the whole order of acquisition reveals
# the initial ranking. It leaves the two kinds of cluster unordered, as the GLA does.
INITIAL = [["*ComplexOnset", "*ComplexCoda"], ["Onset"], ["*Coda"], ["Faith"]]


def stage(adult: Tableaux, mastered: list[str]) -> Tableaux:
    """Return one token for each input: itself if mastered, and otherwise CV."""
    said = np.array([given if given in mastered else "CV" for given in adult.inputs])
    return adult.with_counts(said[adult.tableau] == np.array(adult.candidates))


def whole_order(constraints: tuple[str, ...]) -> Tableaux:
    """Return tableaux that just the rankings in `INITIAL` fit."""
    pairs = Flat(a_priori=[INITIAL]).fixed_pairs(constraints)
    unit = np.eye(len(constraints), dtype=np.int8)
    return ercs.as_tableaux(
        ercs.spell(np.array([unit[a] - unit[b] for a, b in pairs])), constraints
    )


@styled
def plot(strengths: dict[str, dict[str, Strength]]) -> Figure:
    """Draw each bias's posterior strength beside its prior."""
    figure, panels = plt.subplots(1, len(strengths), figsize=(7, 2.8), sharey=True)
    grid = np.linspace(-4, 4, 200)
    for axes, (bias, results) in zip(panels, strengths.items(), strict=True):
        axes.fill_between(
            grid,
            np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi),
            color=GREY,
            alpha=0.2,
            lw=0,
            label="prior",
        )
        for name, result in results.items():
            axes.plot(result.grid, result.density, label=name)
        axes.set(xlim=(-4, 4), xlabel=f"strength of the {bias} bias")
    panels[0].set(ylabel="density", ylim=(0, None))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure


def main() -> None:
    """Write the Bayes factors, the strengths and their figure."""
    adult = bo.load("dutch")
    observations = {name: stage(adult, mastered) for name, mastered in STAGES.items()}
    observations |= {"adult": adult, "whole order": whole_order(adult.constraints)}

    rates = pd.Series(adult.counts @ adult.violations, adult.constraints).drop("Faith")
    rarest_first = list(rates.sort_values().index)
    biases: dict[str, MarkednessBias | Mallows] = {
        "markedness": MarkednessBias(["Faith"], strength=1),
        "frequency": Mallows(rarest_first, strength=1),
    }
    both = Pairwise(dict.fromkeys(combinations([*rarest_first, "Faith"], 2), 1.0))
    priors = {"flat": Flat(), "faithfulness": MarkednessBias(["Faith"], -1), **biases, "both": both}
    factors = {
        name: np.exp(bayes_factors(data, priors)["log_bayes_factor"].to_series())
        for name, data in observations.items()
    }
    strengths = {
        bias: {name: bias_strength(data, prior) for name, data in observations.items()}
        for bias, prior in biases.items()
    }
    rows = {
        (bias, name): [s.mean, *s.interval(), s.positive, np.exp(s.log_bayes_factor)]
        for bias, results in strengths.items()
        for name, s in results.items()
    }
    columns = ["mean", "5.5%", "94.5%", "P(above 0)", "Bayes factor"]
    write(
        "ranking_bias",
        bayes_factors=pd.DataFrame(factors).T,
        strengths=pd.DataFrame(rows, columns).T,
        strength=plot(strengths),
    )


if __name__ == "__main__":
    main()
