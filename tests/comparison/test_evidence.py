from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2

import bayesot as bo
from bayesot.comparison import bayes_factor, exceeds, information_criteria, likelihood_ratio
from bayesot.priors import Fixed, HalfNormal, Normal


def test_bayes_factor_agrees_with_quadrature(maxent, small, grid):
    exact = np.log(grid(small)[0].sum() / grid(small.with_constraints(["C1"]))[0].sum())
    found = bayes_factor(maxent[0], "C2", maxent[1])
    assert found.log == pytest.approx(exact, abs=0.04) and 0 < found.error < 0.02
    assert float(found) == pytest.approx(np.exp(found.log))


def test_a_decisive_bayes_factor_is_not_capped(make, grid):
    data = make([(700, [0]), (100, [1])])
    found = bayes_factor(bo.MaxEnt(data, prior=HalfNormal(2)), "C1")
    assert found.log == pytest.approx(np.log(grid(data)[0].sum()) + 800 * np.log(2), abs=0.05)


def test_bayes_factors_of_rankings_are_exact(make):
    model = bo.OT(bo.load("dutch"))
    assert float(bayes_factor(model, "*Coda")) == pytest.approx((1 / 5) / (1 / 4))
    assert bayes_factor(model, "Faith").log == np.inf
    with pytest.raises(bo.ModelError, match="Nearest: 'Faith'"):
        bayes_factor(model, "faith")


def test_stochastic_ot_needs_a_constraint_whose_loss_bounds_a_winner(make):
    model = bo.StochasticOT(make([(8, [0, 1]), (2, [1, 0])]))
    assert bayes_factor(model, "C1").log == np.inf


def test_exceeds(maxent, small, grid):
    mass, _, weights = grid(small)
    exact = mass @ (1 + np.sign(weights[:, 0] - weights[:, 1])) / 2 / mass.sum()
    found = exceeds(maxent[1], "C1", "C2")
    assert abs(found - exact) < 4 * found.error < 0.06
    post = bo.OT(bo.load("dutch")).fit()
    assert exceeds(post, "Faith", "Onset") == 1
    assert exceeds(post, "*Coda", "Onset") == pytest.approx(0.5)


def test_criteria_count_only_identified_parameters(make):
    # The first two constraints are copies, and the third decides nothing that was observed.
    data = make([(30, [0, 0, 1]), (10, [1, 1, 1])], [(0, [0, 0, 0]), (0, [0, 0, 1])])
    with pytest.warns(bo.DataWarning):
        found = information_criteria(bo.MaxEnt(data))
    best = 30 * np.log(0.75) + 10 * np.log(0.25)
    expected = [best, 1, 40, 2 - 2 * best, 2 - 2 * best + 4 / 38, np.log(40) - 2 * best]
    assert found.tolist() == pytest.approx(expected, abs=1e-4)


@pytest.fixture
def two(make):
    return make([(30, [0, 0]), (10, [1, 0])], [(26, [0, 0]), (14, [0, 1])])


def gain(hits, n, rate):
    return 2 * (hits * np.log(hits / n / rate) + (n - hits) * np.log((1 - hits / n) / (1 - rate)))


def test_dropping_a_bounded_weight_halves_the_p_value(two):
    statistic = gain(26, 40, 0.5)
    for reduced in (
        bo.MaxEnt(two.with_constraints(["C1"])),
        bo.MaxEnt(two, priors={"C2": Fixed(0)}),
    ):
        found = likelihood_ratio(bo.MaxEnt(two), reduced)
        assert (found["statistic"], found["df"]) == (pytest.approx(statistic, abs=1e-4), 1)
        assert found["p_value"] == pytest.approx(chi2.sf(statistic, 1) / 2, rel=1e-3)
        assert found["p_chi_square"] == pytest.approx(2 * found["p_value"])


def test_signed_and_merged_weights_get_the_plain_chi_square(two):
    signed = bo.MaxEnt(two, prior=Normal(0, 5, signed=True))
    found = likelihood_ratio(signed, signed.with_data(two.with_constraints(["C1"])))
    assert found["p_value"] == pytest.approx(chi2.sf(gain(26, 40, 0.5), 1), rel=1e-3)
    merged = replace(two, constraints=["C1"], violations=two.violations.sum(1, keepdims=True))
    found = likelihood_ratio(bo.MaxEnt(two), bo.MaxEnt(merged))
    statistic = gain(30, 40, 0.7) + gain(26, 40, 0.7)
    assert found["p_value"] == pytest.approx(chi2.sf(statistic, 1), rel=1e-3)


def test_a_weight_that_stays_at_zero_gives_p_of_one(two):
    data = two.with_counts([30, 10, 14, 26])
    found = likelihood_ratio(bo.MaxEnt(data), bo.MaxEnt(data.with_constraints(["C1"])))
    assert (found["statistic"], found["p_value"]) == (0, 1)


def test_tests_that_make_no_sense_are_refused(two):
    full, first, second = (bo.MaxEnt(two.with_constraints(c)) for c in (["C1", "C2"], "C1", "C2"))
    for message, models in (
        ("special case", (first, second)),
        ("special case", (first, full)),
        ("nothing to test", (full, full)),
        ("different data", (full, first.with_data(first.data.with_counts([1, 2, 3, 4])))),
        ("only for MaxEnt", (bo.MaxEnt(two, by="input"), first)),
    ):
        with pytest.raises(bo.ModelError, match=message):
            likelihood_ratio(*models)
