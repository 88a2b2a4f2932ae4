import numpy as np
import pytest
from scipy.stats import binom

import bayesot as bo
from bayesot.comparison import calibrate, predictive_check, prior_sensitivity, simulate
from bayesot.priors import HalfNormal, Normal


def test_simulated_counts_follow_the_grammar(small):
    model, weights = bo.MaxEnt(small), {"C2": 0.5, "C1": 1.5}
    data = simulate(model, weights, per_input=100_000, seed=1, temperature=2)
    assert data.counts / 1e5 == pytest.approx(model.predict(weights, temperature=2), abs=0.008)
    assert simulate(model, weights, seed=1) == simulate(model, weights, seed=1)
    assert simulate(model, weights, seed=1).totals.tolist() == small.totals.tolist()


def test_one_draw_makes_the_whole_dataset(maxent):
    rates = [simulate(*maxent, per_input=10**6, seed=s).counts[[5, 8]] / 1e6 for s in range(20)]
    assert np.abs(np.diff(rates)).max() < 0.004 and np.std(rates) > 0.03


def test_a_form_gets_the_tokens_of_all_its_parses(make):
    data = make([(1, [0]), (0, [0]), (0, [0])], candidates=["a", "b", "a"], parses="xyz")
    counts = simulate(bo.MaxEnt(data), {"C1": 1}, per_input=90_000, seed=1).counts
    assert counts == pytest.approx([60_000, 30_000, 0], abs=700)


def test_simulating_from_rankings_and_from_a_learner(make):
    data = make([(9, [0, 1]), (0, [0, 1]), (0, [1, 0]), (0, [1, 1])])
    model = bo.OT(data, slip=0.2)
    counts = simulate(model, model.fit(), per_input=100_000, seed=1).counts
    assert counts / 1e5 == pytest.approx([0.45, 0.45, 0.05, 0.05], abs=0.008)
    run = bo.learn(bo.SGA(), make([(3, [0]), (1, [1])]), trials=20_000, runs=2, seed=1)
    assert simulate(run, per_input=10_000, seed=1).counts[0] == pytest.approx(7500, abs=400)


def test_p_values_are_binomial_tails(make):
    data = make([(30, [0]), (20, [1])], [(0, [0]), (0, [1])], [(1, [0]), (0, [1])])
    table = predictive_check(bo.MaxEnt(data), {"C1": np.log(4)})
    assert table["p_value"].to_dict() == pytest.approx(
        {"in0": 2 * binom.cdf(30, 50, 0.8), "in2": 1}
    )
    row = table.loc["in0"]
    assert row[["output", "observed", "flagged"]].tolist() == ["out0", 0.6, True]
    interval = binom.ppf([0.055, 0.945], 50, 0.8) / 50
    assert row[["lower", "upper"]].tolist() == pytest.approx(interval, abs=0.021)


def test_a_true_model_raises_no_alarm_among_thousands_of_inputs(make):
    rng = np.random.default_rng(0)
    model = bo.MaxEnt(make(*([(10, v) for v in rng.integers(3, size=(3, 2))] for _ in range(2000))))
    weights = {"C1": 1.0, "C2": 0.4}
    data = simulate(model, weights, seed=1)
    assert predictive_check(model, weights, data)["flagged"].sum() <= 1
    assert predictive_check(model, {"C1": 0.4, "C2": 1.0}, data)["flagged"].sum() > 500


def test_the_prior_check_flags_a_prior_that_excludes_the_data(make):
    model = bo.MaxEnt(make([(2, [0]), (48, [1])], [(40, [0]), (10, [1])]), prior=HalfNormal(2))
    table = predictive_check(model, model.sample_prior(seed=1))
    assert table["flagged"].to_dict() == {"in0": True, "in1": False}


def test_naapuri_is_flagged_against_ministeri(corpus):
    model = bo.MaxEnt(bo.read(corpus / "anttila-praat" / "Anttila.txt"))
    table = predictive_check(model, model.fit(seed=1))
    assert table.loc[["naapuri", "ministeri"], "flagged"].all() and table["flagged"].sum() <= 4
    assert "ministeri" in table.loc["naapuri", "against"]
    assert table.loc["ministeri", "against"] == "naapuri"


def test_inputs_that_must_be_treated_alike_are_named(make):
    data = make([(600, [0]), (400, [1])], [(10, [2]), (90, [1])], inputs=["common", "odd"])
    model = bo.MaxEnt(data)
    worst = predictive_check(model, model.fit(seed=1)).iloc[0]
    assert (worst.name, worst["flagged"], worst["against"]) == ("odd", True, "common")


def test_sensitivity_tells_data_from_prior(make):
    data = make(
        [(6_000_000, [0, 0, 0, 0]), (2_000_000, [1, 0, 0, 0])],
        [(50, [0, 0, 0, 0]), (0, [0, 1, 0, 0])],
        [(600, [0, 0, 0, 0]), (100, [0, 0, 1, 1])],
    )
    model = bo.MaxEnt(data)
    table = prior_sensitivity(model, model.fit(seed=1))
    assert table["leans_on_prior"].tolist() == [False, True, True, True]
    assert table["confounded"].tolist() == [False, False, True, True]


def test_sensitivity_agrees_with_arviz(maxent):
    import arviz as az

    table = prior_sensitivity(*maxent)
    for group in ("prior", "likelihood"):
        expected = az.psense(maxent[1], group=group)["weight"].values
        assert table[group].to_numpy() == pytest.approx(expected, rel=0.05)


def test_the_plain_model_is_calibrated(maxent):
    result = calibrate(maxent[0], 50, seed=1)
    assert result.passed and not result.unconverged
    assert result.table.index.tolist() == ["weight[C1]", "weight[C2]", "log_likelihood"]


def test_the_pooled_model_is_calibrated(make):
    data = make(*[[(10, [0]), (0, [1])]] * 3, groups={"speaker": "abc"})
    model = bo.MaxEnt(data, prior=HalfNormal(2), by="speaker", spread=HalfNormal(1))
    result = calibrate(model, 30, seed=1)
    assert result.passed and "speaker_spread[C1]" in result.table.index


def test_calibration_fails_for_a_wrong_prior(maxent, small):
    truth = bo.MaxEnt(small, prior=Normal(4, 1))
    assert not calibrate(maxent[0], 30, truth=truth, seed=1).passed


def test_calibration_fails_for_a_posterior_that_ignores_the_data(maxent, monkeypatch):
    model, fit = maxent
    prior = fit.copy()
    prior["posterior"] = model.sample_prior(seed=1)
    monkeypatch.setattr(bo.MaxEnt, "fit", lambda *_, **__: prior)
    result = calibrate(model, 50, seed=1)
    assert not result.passed and result.table["p_value"].idxmin() == "log_likelihood"
