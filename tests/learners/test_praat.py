"""Our learners against Praat's, in distribution."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

import bayesot as bo

parselmouth = pytest.importorskip("parselmouth")

RUNS = 60
SCRIPT = """
grammar = selected("OTGrammar")
pairs = selected("PairDistribution")
random_initializeWithSeedUnsafelyButPredictably: 1
for run to {runs}
    selectObject: grammar
    Set decision strategy: "{strategy}"
    Reset all rankings: {markedness}
    Set ranking: 1, 0, 0
    for step to {steps}
        selectObject: grammar, pairs
        Learn: {noise}, "Symmetric all", 0.1, {thin}, 1, 1, 0, "no", 1
        selectObject: grammar
        for constraint to 5
            value = Get ranking value: constraint
            appendInfoLine: value
        endfor
    endfor
endfor
"""


def both(folder, grammar, strategy, markedness, trials, thin):
    """Return our values and Praat's (run, step, constraint), learning Dutch with Faith from 0."""
    data = bo.load("dutch")
    initial = dict.fromkeys(data.constraints, markedness) | {"Faith": 0}
    learner = bo.GLA(0.1, initial=initial, grammar=grammar)
    ours = bo.learn(learner, data, trials=trials, runs=300, seed=1, thin=thin)["value"][:, 1:]
    bo.write(data, folder / "dutch.Collection")
    objects = parselmouth.praat.run(f'Read from file: "{folder / "dutch.Collection"}"')
    script = SCRIPT.format(
        runs=RUNS,
        strategy=strategy,
        markedness=markedness,
        steps=trials // thin,
        thin=thin,
        noise=learner.noise,
    )
    _, printed = parselmouth.praat.run(objects, script, capture_output=True)
    return ours.values, np.array(printed.split(), float).reshape(RUNS, -1, 5)


def test_dutch_crossing_times(tmp_path):
    runs = both(tmp_path, "stochastic-ot", "OptimalityTheory", 100, trials=5000, thin=25)
    ours, praat = ((values[..., :1] > values[..., 1:] + 1e-6).argmax(axis=1) for values in runs)
    assert praat.min() > 0
    assert ks_2samp(ours, praat, method="asymp").pvalue.min() > 1e-4
    np.testing.assert_allclose(ours.mean(axis=0), praat.mean(axis=0), rtol=0.025)


def test_maxent_weights(tmp_path):
    ours, praat = both(tmp_path, "maxent", "MaximumEntropy", 30, trials=600, thin=200)
    # Praat lets a weight fall below 0, so the comparison ends before any gets there.
    assert praat[..., 1:].min() > 0
    assert ks_2samp(ours.round(6), praat.round(6), method="asymp").pvalue.min() > 1e-4
