"""Streams, thinning, the Dataset, and what is done with it afterwards."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr

import bayesot as bo
from bayesot.learners import (
    acquisition,
    expected_update,
    gradual,
    learner_of,
    predict,
    relearn,
    stream,
)

DUTCH = bo.load("dutch")
LEARNERS = [
    bo.GLA([1, 0.1], initial={"Faith": 90}, a_priori=[("Onset", "*Coda")]),
    bo.SGA(initial=3),
    bo.EDCD(),
    bo.RVL(bo.priors.MarkednessBias(["Faith"], 2)),
    bo.RVL(bo.priors.Pairwise({("Onset", "Faith"): 1}, a_priori=[("Onset", "*Coda")])),
]


def test_tokens_follow_the_counts():
    tokens = stream(DUTCH, 200_000, 2, seed=1)
    counts, expected = np.bincount(tokens.ravel()), DUTCH.counts * 400_000 / 9999
    assert (np.abs(counts - expected) <= 5 * np.sqrt(expected)).all()
    assert (tokens[0] != tokens[1]).any()
    np.testing.assert_array_equal(stream(DUTCH, 50, 3, seed=1)[:2], tokens[:, :50])


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_sees_the_public_stream(learner):
    drawn = bo.learn(learner, DUTCH, trials=300, runs=3, seed=4)
    given = bo.learn(learner, DUTCH, stream=stream(DUTCH, 300, 3, 4), seed=4)
    xr.testing.assert_equal(drawn[["value", "errors"]], given[["value", "errors"]])
    xr.testing.assert_equal(acquisition(drawn).trial, acquisition(given).trial)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_saved_run_is_whole(learner, tmp_path):
    run = bo.learn(learner, DUTCH, trials=200, runs=2, thin=30)
    run.to_netcdf(tmp_path / "run.nc")
    opened = xr.load_dataset(tmp_path / "run.nc")
    assert learner_of(opened) == learner == pickle.loads(pickle.dumps(learner))
    xr.testing.assert_identical(relearn(opened, DUTCH), run)
    xr.testing.assert_identical(predict(opened, trial=30), predict(run, trial=30))
    xr.testing.assert_equal(acquisition(opened).trial, acquisition(run).trial)
    assert run["trial"].values.tolist() == [0, 30, 60, 90, 120, 150, 180, 200]


@pytest.mark.parametrize("learner", LEARNERS)
def test_some_of_the_runs(learner):
    run = bo.learn(learner, DUTCH, trials=200, runs=3, seed=1)
    np.testing.assert_allclose(predict(run.sel(run=2), trial=3), predict(run, trial=3)[2])
    np.testing.assert_allclose(predict(run.sel(trial=3)), predict(run, trial=3))
    xr.testing.assert_equal(acquisition(run.sel(run=[2])).trial, acquisition(run).trial[[2]])


def test_thinning_and_slicing_change_nothing(monkeypatch):
    data = bo.load("td-deletion")
    whole = bo.learn(bo.GLA(), data, trials=3000, runs=2, seed=1, thin=1)
    monkeypatch.setattr(gradual, "BLOCK", 77)
    thinned = bo.learn(bo.GLA(), data, trials=3000, runs=2, seed=1)
    assert 200 < thinned.sizes["trial"] <= 401
    xr.testing.assert_equal(thinned, whole.sel(trial=thinned["trial"]))


@pytest.mark.parametrize("learner", LEARNERS)
def test_new_tableaux_are_matched_by_name(learner):
    run = bo.learn(learner, DUTCH, trials=5, runs=2, seed=1)
    wugs = DUTCH.take([8, 1]).with_constraints(DUTCH.constraints[::-1])
    rows = [*range(72, 81), *range(9, 18)]
    np.testing.assert_allclose(predict(run, wugs), predict(run)[:, rows], atol=1e-7)


def test_a_run_can_start_where_another_ended():
    end = bo.learn(bo.GLA(), DUTCH, trials=50, seed=1)["value"][0, -1]
    run = bo.learn(bo.GLA(initial=end[::-1]), DUTCH, trials=1, runs=1)
    np.testing.assert_array_equal(run["value"][0, 0], end)


def test_relearning_uses_the_new_data(make):
    data = make([(9, [0]), (1, [1])])
    run = relearn(bo.learn(bo.SGA(), data, runs=2, seed=1), data.with_counts([6, 4]))
    np.testing.assert_allclose(predict(run)[:, 0], 0.6, atol=0.03)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("learner", [bo.GLA(0.25, noise=0), bo.GLA(grammar="hg"), bo.EDCD()])
def test_acquisition_is_the_first_certain_win(language, learner, seed):
    data, _ = language(seed, k=4, tableaux=5)
    run = bo.learn(learner, data, trials=15, runs=3, seed=seed)
    right = [predict(run, trial=t).values * data.counts for t in range(16)]
    right = np.add.reduceat(right, data.offsets[:-1], axis=2) > 1 - 1e-5
    first = np.where(right.any(axis=0), right.argmax(axis=0), np.nan)
    np.testing.assert_array_equal(acquisition(run).trial, first)


def test_acquisition_pools_an_inputs_trials(make):
    a, b = [1, 0], [0, 1]
    data = make(
        *([(1, a), (0, b)], [(0, a), (1, b)], [(1, a), (0, b)], [(1, [1, 1]), (0, a)], [(0, a)]),
        inputs=["x", "x", "x", "bounded", "wug"],
    )
    acquired = acquisition(bo.learn(bo.GLA(1, initial={"C2": 0}), data, stream=[0] * 60, seed=1))
    assert acquired.trial["input"].values.tolist() == ["x", "bounded"]
    assert 51 <= acquired.trial[0, 0] <= 60
    assert np.isnan(acquired.trial[0, 1])
    assert acquired.stages(0) == (("x",),)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bo.GLA(plasticity=0), "above 0"),
        (lambda: bo.GLA(plasticity=[]), "above 0"),
        (lambda: bo.GLA(plasticity=float("nan")), "plasticity must be a number"),
        (lambda: bo.GLA(plasticity="fast"), "plasticity must be a number"),
        (lambda: bo.GLA(noise=-1), "noise must be a number"),
        (lambda: bo.SGA(noise=2), "no evaluation noise"),
        (lambda: bo.SGA(initial=-1), "initial weight"),
        (lambda: bo.GLA(grammar="maxnet"), "Nearest: 'maxent'"),
        (lambda: bo.GLA(update="magi"), "Nearest: 'magri'"),
        (lambda: bo.RVL(bo.priors.HalfNormal(1)), "prior on rankings"),
        (lambda: bo.learn(bo.GLA, DUTCH), "A learner is GLA()"),
        (lambda: bo.learn(bo.GLA(), "dutch"), "needs Tableaux"),
        (lambda: bo.learn(bo.GLA(initial={"Fiath": 0}), DUTCH), "Nearest: 'Faith'"),
        (lambda: bo.learn(bo.GLA(a_priori=[("Onset", "Faith", "Onset")]), DUTCH), "circle"),
        (lambda: bo.learn(bo.GLA(), DUTCH, trials=0), "whole number"),
        (lambda: bo.learn(bo.GLA(), DUTCH, seed=-1), "whole number"),
        (lambda: bo.learn(bo.GLA(), DUTCH, stream=[81]), "from 0 to 80"),
        (lambda: bo.learn(bo.GLA(), DUTCH, stream=[0.5]), "from 0 to 80"),
        (lambda: bo.learn(bo.GLA(), DUTCH, stream=[0], trials=2), "make them agree"),
        (lambda: bo.learn(bo.GLA(), DUTCH, trials=10**9, thin=1), "Raise `thin`"),
        (lambda: bo.learn(bo.SGA(), replace(DUTCH, violations=DUTCH.violations * 1e300)), "Scale"),
        (lambda: bo.learn(bo.GLA(), bo.load("tagalog")), "no observations"),
        (lambda: bo.learn(bo.GLA(), replace(DUTCH, parses=DUTCH.candidates)), "hidden structure"),
        (lambda: predict(bo.learn(bo.GLA(), DUTCH, trials=9, thin=4), trial=5), "nearest is 4"),
        (lambda: predict(DUTCH.to_xarray()), "not a learner's run"),
        (lambda: expected_update(bo.EDCD(), DUTCH), "Only GLA and SGA"),
        (lambda: expected_update(bo.GLA(), DUTCH, [1, 2]), "by name"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(bo.BayesotError, match=message):
        call()
