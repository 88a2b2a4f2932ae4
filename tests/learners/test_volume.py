"""RVL against enumeration, and its bounds on errors."""

import math
from itertools import permutations

import numpy as np
import pytest

import bayesot as bo
from bayesot.learners import acquisition, predict, stream

K = 5
PLACES = np.argsort(list(permutations(range(K))))
ABOVE = PLACES[:, :, None] < PLACES[:, None, :]
WORTH = np.array([5, 1, 1, 0.2, 1])


def normalised(weights):
    return weights / weights.sum()


PRIORS = [
    (bo.priors.Flat(), normalised(np.ones(120))),
    (
        bo.priors.MarkednessBias(["C1", "C2"], 1.5),
        normalised(np.exp(1.5 * ABOVE[:, 2:, :2].sum(axis=(1, 2)))),
    ),
    (
        bo.priors.Mallows([f"C{j + 1}" for j in range(K)], 0.7),
        normalised(np.exp(-0.7 * np.tril(ABOVE).sum(axis=(1, 2)))),
    ),
    (
        bo.priors.PlackettLuce({"C1": 5, "C4": 0.2}),
        (WORTH / (WORTH + ABOVE @ WORTH)).prod(axis=1),
    ),
]


def adversary(data, wins, mass):
    """Order the tokens so that each is the one that removes least while still being an error."""
    order, waiting = [], np.flatnonzero(data.counts).tolist()
    while waiting:
        chance = normalised(mass) @ wins
        best = np.maximum.reduceat(chance, data.offsets[:-1])[data.tableau]
        token = max(waiting, key=lambda c: (chance[c] < best[c] or chance[c] <= 0.5, chance[c]))
        order.append(token)
        waiting.remove(token)
        mass = mass * wins[:, token]
    return order


@pytest.mark.parametrize(("prior", "mass"), PRIORS)
@pytest.mark.parametrize("seed", range(3))
def test_each_trial_equals_enumeration(language, winners, prior, mass, seed):
    data, _ = language(seed, K, tableaux=6, marks=2)
    wins = winners(data)
    shares = wins / np.add.reduceat(wins, data.offsets[:-1], axis=1)[:, data.tableau]
    run = bo.learn(bo.RVL(prior), data, trials=8, runs=1, seed=seed).sel(run=0)
    first = np.full(data.n_tableaux, np.nan)
    for trial, token in enumerate(stream(data, 9, 1, seed)[0]):
        now = run.sel(trial=trial)
        assert now["volume"] == np.count_nonzero(mass)
        assert now["log_mass"] == pytest.approx(np.log(mass.sum()), abs=1e-9)
        np.testing.assert_allclose(now["value"], normalised(mass) @ ABOVE.sum(axis=2), atol=1e-9)
        np.testing.assert_allclose(predict(now), normalised(mass) @ shares, atol=1e-9)
        chance = normalised(mass) @ wins
        own, rival = (
            np.maximum.reduceat(chance * (data.counts == seen), data.offsets[:-1])
            for seen in (1, 0)
        )
        first[np.isnan(first) & (own > rival + 1e-9)] = trial
        if trial < 8 and abs(lead := (own - rival)[data.tableau[token]]) > 1e-9:
            assert run["errors"][trial + 1] - now["errors"] == (lead < 0)
        mass = mass * wins[:, token]
    np.testing.assert_array_equal(acquisition(run).trial[0], first)


@pytest.mark.parametrize(("prior", "mass"), PRIORS)
@pytest.mark.parametrize("seed", range(6))
def test_errors_are_bounded_by_the_targets_prior(language, winners, prior, mass, seed):
    data, ranking = language(seed, K, tableaux=25, rows=2 + seed % 3)
    bound = -np.log2(mass[list(permutations(range(K))).index(tuple(ranking))])
    hostile = adversary(data, winners(data), mass)
    orders = [hostile, hostile, *(np.random.default_rng(i).permutation(hostile) for i in range(2))]
    run = bo.learn(bo.RVL(prior), data, stream=orders, seed=seed, thin=len(hostile))
    assert (run["errors"] <= -run["log_mass"] / math.log(2) + 1e-9).all()
    assert run["errors"].max() <= bound
    assert run["errors"][:2].max() >= 1


@pytest.mark.parametrize("k", [8, 12])
def test_errors_stay_within_lg_k_factorial(language, k):
    data, _ = language(k, k, tableaux=60, rows=2, marks=2)
    run = bo.learn(bo.RVL(), data, trials=2000, runs=3, seed=1, thin=2000)
    assert 0 < run["errors"].max() <= math.log2(math.factorial(k))
    assert (run["volume"][:, -1] == bo.r_volume(data)).all()


def test_dutch():
    run = bo.learn(bo.RVL(), bo.load("dutch"), seed=1)
    assert run["volume"][:, [0, -1]].values.tolist() == [[120, 24]] * 10
    np.testing.assert_allclose(run["value"][0, -1], [4, 1.5, 1.5, 1.5, 1.5])
    assert run["converged"].all()
    assert not bo.learn(bo.RVL(), bo.load("dutch"), trials=2, seed=1)["converged"].all()


def test_variation_is_refused():
    with pytest.raises(bo.ModelError, match=r"'weak' of 'naapuri' .* at trial 2\. RVL needs"):
        bo.learn(bo.RVL(), bo.load("finnish"), stream=[4, 5])
