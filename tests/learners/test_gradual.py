"""The grammars and update rules of the compiled driver."""

from contextlib import nullcontext
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pytest

import bayesot as bo
from bayesot.learners import expected_update, predict


def named(data, values):
    return dict(zip(data.constraints, values, strict=True))


def end(run):
    return run["value"].values[:, -1]


@pytest.mark.filterwarnings("ignore::bayesot.ConvergenceWarning")
@pytest.mark.parametrize("rows", [2, 5, 64, 65, 300])
@pytest.mark.parametrize("marks", [2, 4, 1000])
def test_a_ranking_picks_the_lexicographic_minimum(variable, winners, rows, marks):
    for seed in range(6):
        data = variable(seed, k=9, marks=marks, rows=rows, tableaux=2)
        data = replace(data, violations=data.violations / 7)
        ranking = np.random.default_rng(seed).permutation(9).tolist()
        learner = bo.GLA(1e-9, initial=named(data, -100.0 * np.argsort(ranking)))
        run = bo.learn(learner, data, stream=np.arange(data.n_candidates), seed=seed)
        np.testing.assert_array_equal(np.diff(run["errors"][0]), ~winners(data, [ranking])[0])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"noise": 0},
        {"noise": 0.5},
        {"grammar": "maxent"},
        {"grammar": "hg"},
        {"grammar": "noisy-hg"},
    ],
)
def test_outputs_follow_the_predicted_probabilities(variable, options):
    data, n = variable(3, marks=3, tableaux=2, rows=6), 40_000
    learner = bo.GLA(1e-300, initial=named(data, [1, 1, 2, 0.5]), **options)
    tokens = np.arange(data.n_candidates).repeat(n)
    run = bo.learn(learner, data, stream=tokens, thin=n, seed=1)
    p = predict(run, trial=0).values[0]
    same = (data.violations[:, None] == data.violations).all(axis=2)
    same &= data.tableau[:, None] == data.tableau
    np.testing.assert_allclose(1 - np.diff(run["errors"][0]) / n, same @ p, atol=0.013)


def test_noisy_hg_against_a_closed_form(make):
    data = make([(1, [2, 0]), (1, [0, 1])])
    learner = bo.GLA(grammar="noisy-hg", initial={"C1": 20, "C2": 43})
    p = predict(bo.learn(learner, data, trials=1, runs=1, seed=1), trial=0)
    assert not p.attrs["exact"]
    exact = NormalDist().cdf(3 / np.hypot(4, 2))
    assert p.values[0, 0] == pytest.approx(exact, abs=4 * p.attrs["standard_error"])


@pytest.mark.parametrize(
    ("options", "step"),
    [
        ({}, [-1, 1, -1, 1, 0]),
        ({"update": "sga"}, [-3, 1, -1, 2.5, 0]),
        ({"update": "magri"}, [-1, 1 / 3, 0, 1 / 3, 0]),
        ({"grammar": "hg"}, [-3, 1, -1, 2.5, 0]),
        ({"grammar": "hg", "update": "magri"}, [-1, 1 / 3, 0, 1 / 3, 0]),
        ({"grammar": "maxent", "update": "symmetric"}, [-1, 1, -1, 1, 0]),
    ],
)
def test_one_step(make, options, step):
    data = make([(1, [3, 0, 1, 0, 1]), (0, [0, 1, 0, 2.5, 1])])
    learner = bo.GLA(0.5, initial=named(data, [500, 400, 300, 200, 100]), **options)
    run = bo.learn(learner, data, trials=1, runs=1, seed=1)
    np.testing.assert_allclose(np.diff(run["value"][0], axis=0)[0], 0.5 * np.array(step))
    np.testing.assert_allclose(expected_update(learner, data), 0.5 * np.array(step))


def test_magri_demotes_the_highest_of_a_gang(make):
    data = make([(1, [0, 1, 1]), (0, [1, 0, 0])])
    learner = bo.GLA(1, initial=named(data, [10, 9, 8]), grammar="hg", update="magri")
    assert end(bo.learn(learner, data, trials=1, runs=1)).tolist() == [[10.5, 8, 8]]


@pytest.mark.parametrize("options", [{}, {"update": "magri"}, {"grammar": "noisy-hg"}])
def test_the_expected_update_is_the_mean_step(variable, options):
    data = variable(1, marks=4)
    learner = bo.GLA(1e-8, initial=named(data, [11, 10, 12, 9]), **options)
    update = expected_update(learner, data)
    assert update.attrs["exact"] == (not options)
    run = bo.learn(learner, data, trials=200, runs=500, seed=2, thin=200)
    steps = np.diff(run["value"], axis=1)[:, 0] / 200
    error = steps.std(axis=0) / np.sqrt(500)
    assert (np.abs(steps.mean(axis=0) - update) < 5 * error).all()
    assert (np.abs(update) > 10 * error).any()


def test_the_stages_of_a_schedule_share_the_trials(make):
    data = make([(1, [1, 0]), (0, [0, 1])])
    run = bo.learn(bo.GLA([4, 2, 1], initial={"C2": 0}), data, trials=6, runs=1)
    assert run["value"][0, :, 1].values.tolist() == [0, 4, 8, 10, 12, 13, 14]


def test_sga_reaches_the_maximum_likelihood_of_the_dutch_inventory():
    run = bo.learn(bo.SGA(), bo.load("dutch-inventory"), seed=1)
    best = np.log([8011 / 362, 4602 / 393, 8011 / 1626, 5004 / 4602])
    np.testing.assert_allclose(end(run).mean(axis=0), best, atol=0.03)
    np.testing.assert_allclose(end(run), np.tile(best, (10, 1)), atol=0.1)
    assert run["converged"].all()


@pytest.mark.parametrize("unit", [0.001, 0.5, 1, 300])
def test_the_default_suits_violations_of_any_size(make, unit):
    data = make([(0.8, [0, 0]), (0.2, [unit, 0])], [(0.7, [0, 0]), (0.3, [0, 1])])
    weights = end(bo.learn(bo.SGA(), data, runs=3, seed=1)).mean(axis=0)
    np.testing.assert_allclose(weights * [unit, 1], np.log([4, 7 / 3]), atol=0.06)


def test_the_gla_matches_frequencies():
    data = bo.load("td-deletion")
    data = data.take(np.array(data.groups["dialect"]) == "Tejano")
    run = bo.learn(bo.GLA(), data, runs=4, seed=1)
    np.testing.assert_allclose(predict(run).mean("run"), data.counts, atol=0.01)
    assert run["converged"].all()


def test_weights_stay_at_or_above_zero(make):
    run = bo.learn(bo.SGA(), make([(9, [1]), (1, [0])]), trials=4000, seed=1)
    assert run["value"].min() == 0
    assert end(run).max() < 0.01


@pytest.mark.parametrize("plasticity", [None, 0.1, 1])
def test_the_gla_drifts_on_paters_problem(plasticity):
    with pytest.warns(bo.ConvergenceWarning, match="10 of 10 runs: the values drift"):
        run = bo.learn(bo.GLA(plasticity), bo.load("pater"), trials=100_000, seed=1)
    assert run["drifting"].all()
    assert not run["converged"].any()
    assert predict(run).values[:, ::2].mean() == pytest.approx(0.675, abs=0.025)


@pytest.mark.parametrize(("plasticity", "runs"), [(None, 10), (None, 4), (0.1, 10)])
def test_the_runs_together_show_a_slow_drift(plasticity, runs):
    with pytest.warns(bo.ConvergenceWarning, match=f"{runs} of {runs} runs: the values drift"):
        run = bo.learn(bo.GLA(plasticity), bo.load("finnish"), runs=runs, seed=1)
    assert run["drifting"].all()
    assert not run["converged"].any()
    assert np.ptp(end(run), axis=1).min() > 100


@pytest.mark.parametrize("name", ["dutch", "td-deletion", "riggle"])
@pytest.mark.parametrize("plasticity", [None, 0.1, 1])
def test_many_runs_make_no_drift_of_a_widening_margin(name, plasticity):
    run = bo.learn(bo.GLA(plasticity), bo.load(name), trials=20_000, runs=60, seed=1)
    assert not run["drifting"].any()


@pytest.mark.filterwarnings("ignore::bayesot.ConvergenceWarning")
@pytest.mark.parametrize(
    ("file", "drifts"),
    [
        ("maxent-ot/sample_hu_wug.txt", True),
        ("otsoft/AnttilaFinnishGenitivePlurals.txt", True),
        ("anttila-praat/Anttila.txt", False),
        ("persian/fleischhacker_global.csv", False),
    ],
)
def test_drift_is_flagged_where_longer_runs_spread_further(corpus, file, drifts):
    data = bo.read(corpus / file)
    assert (bo.learn(bo.GLA(), data, seed=1)["drifting"] == drifts).all()
    value = bo.learn(bo.GLA(1), data, trials=10**6, runs=2, seed=1, thin=250_000)["value"]
    spread = np.ptp(value.values.mean(axis=0), axis=1)
    assert (spread[4] > 2 * spread[1]) == drifts


@pytest.mark.parametrize("learner", [bo.GLA(update="magri"), bo.SGA(), bo.EDCD()])
def test_other_rules_solve_paters_problem(learner):
    run = bo.learn(learner, bo.load("pater"), trials=100_000, seed=1)
    assert run["converged"].all()
    assert predict(run).values[:, ::2].min() > 0.998


@pytest.mark.parametrize("kind", [bo.GLA, bo.SGA])
@pytest.mark.parametrize(
    ("trials", "converged"), [(3, False), (500, False), (2000, False), (50_000, True)]
)
def test_approaching_a_separable_target_is_no_drift(kind, trials, converged):
    learner = kind(0.1, initial={"Faith": 0, "*ComplexOnset": 100, "Onset": 100, "*Coda": 100})
    run = bo.learn(learner, bo.load("dutch"), trials=trials, runs=30, seed=1)
    assert not run["drifting"].any()
    assert (run["converged"] == converged).all()


def test_a_short_run_on_paters_problem_has_not_converged():
    assert not bo.learn(bo.GLA(), bo.load("pater"), trials=600, seed=1)["converged"].any()


@pytest.mark.parametrize(
    ("options", "gap"), [({}, 20), ({"gap": 3}, 3), ({"grammar": "maxent", "gap": 1}, 1)]
)
def test_a_priori_rankings_always_hold(options, gap):
    data = bo.load("dutch")
    a_priori = [("Onset", ["*ComplexOnset", "Faith"]), ("*Coda", "Onset")]
    # The data need Faith on top, so in Stochastic OT the whole hierarchy sinks for ever.
    with nullcontext() if "grammar" in options else pytest.warns(bo.ConvergenceWarning):
        run = bo.learn(bo.GLA(1, a_priori=a_priori, **options), data, trials=100, seed=1)
    value = run["value"]
    for above, below in [("*Coda", "Onset"), ("Onset", "Faith"), ("Onset", "*ComplexOnset")]:
        assert (value.sel(constraint=above) - value.sel(constraint=below)).min() >= gap - 1e-9
    assert value.min() >= 0


def test_sga_reaches_the_maximum_under_an_a_priori_ranking(make):
    data = make([(60, [0, 0]), (40, [1, 0])], [(90, [0, 0]), (10, [0, 1])])
    run = bo.learn(bo.SGA(a_priori=[("C1", "C2")]), data, runs=4, seed=1)
    np.testing.assert_allclose(end(run).mean(axis=0), np.log(3), atol=0.04)


@pytest.mark.parametrize("seed", range(10))
def test_edcd_converges_within_its_bound(language, winners, seed):
    data, _ = language(seed, k=6)
    run = bo.learn(bo.EDCD(), data, trials=5000, seed=seed)
    assert run["errors"].max() <= 6 * 5 / 2
    assert run["converged"].all()
    rankings = np.argsort(np.random.default_rng(seed).random((10, 6)) - end(run)).tolist()
    assert (winners(data, rankings) == data.counts).all()


def test_edcd_warns_on_variation():
    with pytest.warns(bo.ConvergenceWarning, match="No ranking fits"):
        run = bo.learn(bo.EDCD(), bo.load("finnish"), trials=500, seed=1)
    assert not run["converged"].any()


@pytest.mark.parametrize("learner", [bo.GLA(), bo.SGA(), bo.EDCD(), bo.RVL()])
def test_a_tie_is_no_error(make, learner):
    run = bo.learn(learner, make([(1, [1, 2]), (3, [1, 2])], [(1, [0, 1])]), trials=500, seed=1)
    assert not run["errors"].any()
    np.testing.assert_allclose(predict(run)[0], [0.5, 0.5, 1])


@pytest.mark.parametrize(
    ("file", "mode"),
    [("maxent-ot/sample_hu_wug.txt", -695.73), ("maxent-ot/Shona_tableaux.csv", -874.14)],
)
def test_sga_nears_the_mode_of_real_data(corpus, file, mode):
    data = bo.read(corpus / file)
    run = bo.learn(bo.SGA(), data, runs=3, seed=1)
    np.testing.assert_allclose(np.log(predict(run).values) @ data.counts, mode, atol=3)
    assert run["converged"].all()
