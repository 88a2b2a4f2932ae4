import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayesot as bo
from bayesot.comparison import standard_fits


@pytest.fixture(scope="module")
def dutch():
    data = bo.load("dutch")
    fitted = standard_fits(data, ["maxent", "ot"], trials=20_000, seed=1)
    return fitted, bo.against_learner(fitted.run, fitted.fits, trials=200)


def test_the_dutch_data_leave_the_order_of_markedness_open(dutch):
    _, result = dutch
    faith = result.pairs.index.get_level_values("above") == "Faith"
    assert faith.sum() == 4 and (result.pairs[faith] > 0.99).all(axis=None)
    assert result.pairs["ot"][~faith].to_numpy() == pytest.approx(0.5)
    row = result.table.loc["ot"]
    assert row["open_pairs"] == (~faith).sum() > 0 and row["reversed_pairs"] == 0
    assert row["ranking_probability"] == pytest.approx(1 / 24)
    assert row["rates_inside"] > 0.9 and result.parameters is None
    assert any("ot leaves open" in sentence for sentence in result.findings)


def test_errors_are_those_of_the_exact_sequential_posterior(maxent, small, grid):
    stream = np.random.default_rng(0).choice(small.n_candidates, 150, p=small.counts / 19)
    run = bo.learn(bo.SGA(), small, stream=stream, seed=1)
    result = bo.against_learner(run, {"maxent": maxent})
    mass, p, _ = grid(small.with_counts(0 * small.counts))
    missed = []
    for token in stream:
        missed.append(1 - mass @ p[:, token] / mass.sum())
        mass = mass * p[:, token]
    assert result.errors["maxent"].to_numpy() == pytest.approx(np.cumsum(missed), 0.02, 0.03)
    assert result.errors["SGA"].tolist() == run["errors"][0, 1:].values.tolist()


def test_a_tied_output_is_an_error_for_neither(make):
    data = make([(5, [0, 1]), (0, [1, 0]), (0, [0, 1])])
    model, run = bo.OT(data), bo.learn(bo.GLA(), data, trials=300, runs=1, seed=1)
    errors = bo.against_learner(run, {"ot": (model, model.fit())}).table["errors"]
    # The first token is a coin toss, and settles the ranking.
    assert errors["ot"] == pytest.approx(0.5, abs=0.07) and errors["GLA"] < 10


def test_weights_are_placed_only_where_the_data_identify_them(make):
    data = make([(400, [0, 0, 0]), (100, [1, 1, 0])], [(1, [0, 0, 0]), (0, [0, 0, 1])])
    model = bo.MaxEnt(data)
    fit, run = model.fit(seed=1), bo.learn(bo.SGA(), data, trials=40_000, runs=4, seed=1)
    result = bo.against_learner(run, {"maxent": (model, fit)}, trials=0)
    assert result.parameters["quantity"].values.tolist() == ["w(C1) + w(C2)"]
    assert result.parameters["mean"].item() == pytest.approx(np.log(4), abs=0.03)
    total = fit["posterior"]["weight"][..., :2].sum("constraint").values
    expected = [(total < values[:2].sum()).mean() for values in run["value"][:, -1].values]
    assert result.parameters["quantile"].values.ravel() == pytest.approx(expected)
    assert result.errors is None


def test_ranking_values_are_compared_in_units_of_the_same_noise(make):
    data = make([(840, [0, 1]), (160, [1, 0])])
    model = bo.StochasticOT(data, noise=1.0)
    run = bo.learn(bo.GLA(noise=4.0), data, trials=100_000, runs=4, seed=1)
    result = bo.against_learner(run, {"stot": (model, model.fit(seed=1))}, trials=0)
    gap = 0.9945 * np.sqrt(2)  # The normal quantile of 0.84, for a difference of two noises.
    assert result.parameters["quantity"].values.tolist() == ["C1 − C2"]
    assert result.parameters["mean"].item() == pytest.approx(gap, abs=0.03)
    assert result.parameters["learner"].mean() == pytest.approx(gap, abs=0.1)
    assert result.table.loc["stot", "ranking_probability"] == 1


def test_the_findings_say_that_the_runs_drift(dutch):
    data = bo.load("finnish")
    with pytest.warns(bo.ConvergenceWarning, match="drift"):
        run = bo.learn(bo.GLA(), data, trials=100_000, seed=1)
    model = bo.OT(data, slip="estimate")
    findings = bo.against_learner(run, {"ot": (model, model.fit())}, trials=0).findings
    assert any("its values drift without bound in 10 runs" in line for line in findings)
    assert not any("drift" in line for line in dutch[1].findings)


def test_other_data_are_refused(dutch, maxent):
    with pytest.raises(bo.ModelError, match="different data"):
        bo.against_learner(dutch[0].run, {"maxent": maxent})


def test_the_figure_draws_the_result(dutch):
    result = dutch[1]
    figure = bo.plots.against_learner(result)
    rates, pairs, errors = figure.axes
    assert rates.get_yticklabels()[0].get_text() == "CV → CV 100%"
    assert sorted(pairs.lines[1].get_xdata()) == sorted(result.pairs["ot"])
    assert (
        errors.lines[0].get_ydata()[-1]
        == result.table.loc["GLA", "errors"] / errors.lines[0].get_xdata()[-1]
    )
    plt.close(figure)
