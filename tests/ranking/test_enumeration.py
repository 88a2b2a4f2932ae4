"""Every quantity, under every prior, against enumeration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import chisquare

import bayesot as bo
from bayesot.priors import Beta, Flat
from bayesot.ranking import Rankings, ercs

SIZES = [1, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 7]


def close(got, expected):
    assert_allclose(got, expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("slip", [0.0, 0.1, Beta(1, 1), Beta(0.5, 0.5)], ids=str)
def test_posterior(kind, slip, problem, enumeration):
    rng = np.random.default_rng([len(kind), len(str(slip))])
    for k in SIZES[::2] if isinstance(slip, Beta) else SIZES:
        data, prior, wugs = problem(rng, kind, k, noisy=bool(slip))
        truth, model = enumeration(data, prior, slip), bo.OT(data, prior, slip)
        post = model.fit(exact=True)
        assert post.exact
        assert post.volume == truth.volume
        close(post.log_evidence, np.log(truth.evidence))
        close(post.dominance, truth.dominance)
        close(post.ranks, truth.ranks)
        close(post.slip.mean, truth.slips @ truth.joint.sum(axis=1) / truth.evidence)
        close(post.probability(post.most_probable), truth.posterior.max())
        for i in rng.integers(len(truth.rankings), size=3):
            close(post.probability(truth.rankings[i]), truth.posterior[i])
        close(model.predict(post), truth.predict(data))
        expected = truth.predict(wugs)
        close(post.predict(wugs), expected)
        close(
            expected[post.choose(wugs).candidate], np.maximum.reduceat(expected, wugs.offsets[:-1])
        )
        loo = model.log_loo(post)
        for row in rng.permutation(np.flatnonzero(data.counts))[:3]:
            others = truth.joint_with(data.counts - (np.arange(data.n_candidates) == row))
            close(loo.sel(candidate=row), np.log(truth.evidence / others.sum()))


@pytest.mark.parametrize("most_wins", [1, 3])
def test_sparse_ercs_which_split_and_turn_over(most_wins, random_ercs, enumeration):
    rng = np.random.default_rng(most_wins)
    turned = 0
    for _ in range(15):
        strings = random_ercs(rng, 7, rng.integers(1, 8), most_wins)
        data = ercs.as_tableaux(strings)
        truth, post = enumeration(data, Flat()), bo.OT(data).fit()
        assert bo.r_volume(strings) == bo.r_volume(data) == truth.volume
        close(post.dominance, truth.dominance)
        close(post.ranks, truth.ranks)
        assert ((post.dominance == 1) == (truth.dominance > 1 - 1e-9)).all()
        turned += post._solver.survey.graph.flipped.any()
    assert turned or most_wins > 1


def test_r_volume_of_arbitrary_ercs(enumeration):
    rng = np.random.default_rng(0)
    volumes = []
    for _ in range(100):
        shape = rng.integers(1, 6), rng.integers(1, 7)
        strings = ["".join(row) for row in rng.choice(list("WWLee"), shape)]
        volumes.append(enumeration(ercs.as_tableaux(strings), Flat()).volume)
        assert bo.r_volume(strings) == volumes[-1]
    assert 10 < volumes.count(0) < 90


def follows(draws, truth):
    index = {ranking: i for i, ranking in enumerate(truth.rankings)}
    seen = np.bincount([index[tuple(row)] for row in draws.values], minlength=len(index))
    assert not seen[truth.posterior == 0].any()
    common = truth.posterior * len(draws) >= 5
    if common.sum() > 1:
        expected = truth.posterior[common] / truth.posterior[common].sum() * seen[common].sum()
        assert chisquare(seen[common], expected).pvalue > 1e-6


@pytest.mark.parametrize("slip", [0.0, Beta(1, 1)], ids=str)
def test_samples(kind, slip, problem, enumeration):
    rng = np.random.default_rng(len(kind))
    for k in (3, 4, 5, 5):
        data, prior, _ = problem(rng, kind, k, noisy=bool(slip))
        follows(bo.OT(data, prior, slip).fit().sample(5000, seed=1), enumeration(data, prior, slip))


def test_samples_interleave_parts_and_turned_parts(enumeration):
    data = ercs.as_tableaux(["WeeLeee", "eWeLeee", "eeWLeee", "eeeeWLe", "WLeeeee"])
    post = bo.OT(data).fit()
    assert post._solver.survey.graph.flipped.any()
    follows(post.sample(20_000, seed=1), enumeration(data, Flat()))


def test_typology(kind, problem, enumeration):
    rng = np.random.default_rng(len(kind))
    for k in SIZES:
        data, prior, _ = problem(rng, kind, k)
        truth, found = enumeration(data, prior), bo.typology(data, prior)
        wins, allowed = truth.wins(data), truth.prior > 0
        assert len(found) == len(np.unique(wins[allowed], axis=0))
        fits = wins[:, data.counts > 0].all(axis=1)
        for i in range(len(found)):
            generates = wins[:, found.winners(i)].all(axis=1) & allowed
            assert found.volumes[i] == generates.sum()
            close(found.probabilities[i], truth.prior[generates].sum())
            assert (i in found.attested) == fits[generates].all()
        needed = found.conditions(0) or ["e" * k]
        assert bo.r_volume(needed) == wins[:, found.winners(0)].all(axis=1).sum()
        assert found.candidate_volumes == tuple(wins[allowed].sum(axis=0))
        close(found.rates, truth.prior @ truth.tokens[0])


def test_rankings_narrow_one_tableau_at_a_time(kind, problem, enumeration):
    rng = np.random.default_rng(len(kind))
    for k in SIZES:
        data, prior, wugs = problem(rng, kind, k)
        space, rows = Rankings(data.constraints, prior), ercs.extract(data).ercs
        for row in rows:
            space = space.given(row[None])
        truth = enumeration(data, prior)
        assert space.given(rows) is space
        assert space.volume == truth.volume
        close(space.log_mass, np.log(truth.prior[truth.posterior > 0].sum()))
        close(space.dominance, truth.dominance)
        close(space.chances(wugs.take(0).violations), truth.predict(wugs.take(0)))
