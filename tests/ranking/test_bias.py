from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesot as bo
from bayesot.priors import Flat, MarkednessBias
from bayesot.ranking import InconsistentError, bayes_factors, bias_strength


def dutch_log_evidence(strength):
    return -np.logaddexp.reduce(np.multiply.outer(strength, np.arange(5)), axis=-1)


def test_bayes_factors_multiply_over_languages():
    priors = {
        "flat": Flat(),
        "biased": MarkednessBias(["Faith"], 2),
        "refuted": Flat(a_priori=[("Onset", "Faith")]),
    }
    table = bayes_factors([bo.load("dutch")] * 3, priors)
    log = 3 * (dutch_log_evidence(2.0) + np.log(5))
    assert_allclose(table["log_bayes_factor"], [0, log, -np.inf])
    assert_allclose(table["probability"], np.array([1, np.exp(log), 0]) / (1 + np.exp(log)))
    with pytest.raises(InconsistentError):
        bayes_factors(bo.load("finnish"), {"flat": Flat()})


@pytest.mark.parametrize(("languages", "scale"), [(1, 1), (1, 30), (8, 0.05)])
def test_strength_against_the_closed_form(languages, scale):
    result = bias_strength([bo.load("dutch")] * languages, MarkednessBias(["Faith"]), scale=scale)
    s = (np.arange(-200_000, 200_000) + 0.5) * scale / 20_000
    mass = np.exp(languages * dutch_log_evidence(s) - (s / scale) ** 2 / 2) / 20_000
    evidence, p = mass.sum() / np.sqrt(2 * np.pi), mass / mass.sum()
    assert result.log_bayes_factor == pytest.approx(np.log(evidence * 5**languages), abs=1e-6)
    expected = p @ s, np.sqrt(p @ (s - p @ s) ** 2), p[s > 0].sum()
    assert_allclose([result.mean, result.sd, result.positive], expected, rtol=1e-5)
    assert_allclose(result.interval(0.5), np.interp([0.25, 0.75], p.cumsum(), s), atol=scale / 1000)


@pytest.mark.parametrize("kind", ["MarkednessBias", "Mallows"])
def test_strength_against_enumeration(kind, problem, enumeration):
    rng = np.random.default_rng(5)
    s, w = np.polynomial.hermite_e.hermegauss(40)
    for slip in (0, 0.1, 0.1):
        data, prior, _ = problem(rng, kind, 4, noisy=bool(slip))
        mass = w * [enumeration(data, replace(prior, strength=x / 3), slip).evidence for x in s]
        result = bias_strength(data, prior, scale=1 / 3, slip=slip)
        assert result.log_evidence == pytest.approx(np.log(mass.sum() / w.sum()), abs=1e-6)
        assert result.mean == pytest.approx(mass @ s / 3 / mass.sum(), abs=1e-6)
