import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bayesot as bo
from bayesot.priors import Flat, HalfNormal, MarkednessBias
from bayesot.ranking import InconsistentError, ercs


def test_a_conflict_is_named_with_the_ways_forward():
    data = ercs.as_tableaux(["WLee", "WeeL", "eWLe", "LeWe"], list("ABCD"))
    with pytest.raises(InconsistentError) as caught:
        bo.OT(data).fit()
    message = str(caught.value)
    assert caught.value.conflict == ((0, 1), (4, 5), (6, 7))
    assert all(text in message for text in ("A >> B", "B >> C", "C >> A", "slip", "StochasticOT"))
    assert "A >> D" not in message
    assert pickle.loads(pickle.dumps(caught.value)).conflict == caught.value.conflict


def test_bounded_winners_are_named():
    data = bo.load("finnish")
    with pytest.raises(InconsistentError, match="'strong' of 'poliisi', by 'weak'") as caught:
        bo.OT(data).fit()
    assert data.counts[list(caught.value.bounded)].sum() == 19


def test_a_conflict_with_the_prior_is_named():
    with pytest.raises(InconsistentError, match="A priori: Onset >> Faith"):
        bo.OT(bo.load("dutch"), Flat(a_priori=[("Onset", "Faith")])).fit()


def test_tied_candidates_share_each_token(make):
    data = make([(3, [0, 1]), (1, [0, 1]), (0, [1, 0])])
    post = bo.OT(data).fit()
    assert post.log_evidence == pytest.approx(np.log(1 / 2 * (1 / 2) ** 4))
    assert_allclose(post.predict(), [0.5, 0.5, 0])
    assert bo.OT(data).log_predict(post)[2] == -np.inf
    assert post.choose()["tied"].item()


def test_wugs_are_matched_by_name(make):
    post = bo.OT(make([(1, [0, 1, 0]), (0, [1, 0, 0])])).fit()
    wugs = make([(0, [1, 0, 0]), (0, [0, 0, 1])], constraints=["C3", "C2", "C1"])
    assert_allclose(post.predict(wugs), [2 / 3, 1 / 3])
    assert post.choose(wugs).item() == "out0"
    with pytest.raises(bo.ModelError, match="matched by name"):
        post.predict(make([(0, [1, 0])]))


def test_many_wugs_are_predicted_in_batches(make, enumeration):
    rng = np.random.default_rng(0)
    data = ercs.as_tableaux(["WLeee", "eeWWL"])
    wugs = make(*([(0, row) for row in rng.integers(0, 3, (3, 5))] for _ in range(150)))
    for slip in (0, 0.1):
        truth = enumeration(data, Flat(), slip).predict(wugs)
        assert_allclose(bo.OT(data, slip=slip).fit().predict(wugs), truth, atol=1e-12)


@pytest.mark.parametrize("slip", [0, 0.2, "estimate"])
def test_without_observations_the_posterior_is_the_prior(slip):
    data, prior = bo.load("tagalog"), MarkednessBias(["*Associate"])
    post = bo.OT(data, prior, slip).fit()
    assert post.log_evidence == pytest.approx(0, abs=1e-12)
    s = 0.5 if slip == "estimate" else slip
    assert_allclose(post.predict(), (1 - s) * bo.typology(data, prior).rates + s / 2)


def test_models_and_posteriors_survive_pickling():
    model = bo.OT(bo.load("finnish"), MarkednessBias(["*L.L"]), "estimate")
    post = model.fit()
    copy = pickle.loads(pickle.dumps(post))
    assert model.log_evidence(copy) == post.log_evidence and copy.log_evidence.exact
    assert copy.sample(5, seed=1).identical(post.sample(5, seed=1))
    assert "MarkednessBias(faithfulness=('*L.L',), strength=1.0)" in repr(model)
    with pytest.raises(bo.ModelError, match="another model"):
        replace(model, slip=0.1).log_evidence(post)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: bo.OT(d, slip=1), "slip must"),
        (lambda d: bo.OT(d, slip=float("nan")), "slip must"),
        (lambda d: bo.OT(d, HalfNormal(1)), "prior on rankings"),
        (lambda d: bo.OT(["WL"]), "as_tableaux"),
        (lambda d: bo.OT(d, MarkednessBias(["faith"])), "Nearest: 'Faith'"),
        (lambda d: bo.OT(d, Flat(a_priori=[("Faith", "Onset", "Faith")])), "circle"),
        (lambda d: bo.OT(d.with_counts(d.counts / 9999)).fit(), "proportions"),
        (lambda d: bo.OT(d).fit(max_states=0), "max_states"),
        (lambda d: bo.OT(d).fit().probability(["Faith", "Onset"]), "each of the 5"),
        (lambda d: bo.OT(d).fit().sample(0), "whole number"),
        (lambda d: bo.OT(d).fit().sample(10**9), "limit"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(bo.BayesotError, match=message):
        call(bo.load("dutch"))
