"""Estimates past the budget: marked, repeatable and calibrated."""

import math

import numpy as np
import pytest

import bayesot as bo
from bayesot.priors import Beta, Flat, MarkednessBias, Pairwise, PlackettLuce
from bayesot.ranking import bias_strength, ercs


def z_scores(estimate, truth):
    error = estimate["standard_error"].values
    usable = (error > 1e-12) & (truth.values > 0.02) & (truth.values < 0.98)
    return (estimate.values - truth.values)[usable] / error[usable]


def test_standard_errors_are_calibrated(problem):
    rng = np.random.default_rng(0)
    evidence, others = [], []
    kinds = ["Flat", "MarkednessBias", "Mallows", "PlackettLuce", "Pairwise"]
    for seed, (kind, slip) in enumerate((k, s) for k in kinds * 2 for s in (0, 0.1, Beta(1, 2))):
        data, prior, wugs = problem(rng, kind, 6, noisy=bool(slip))
        model = bo.OT(data, prior, slip)
        truth, post = model.fit(exact=True), model.fit(seed=seed, exact=False)
        assert not post.exact
        if post.log_evidence.error > 1e-9:
            evidence.append((post.log_evidence - truth.log_evidence) / post.log_evidence.error)
        others.extend(z_scores(post.dominance, truth.dominance))
        others.extend(z_scores(post.ranks, truth.ranks))
        others.extend(z_scores(post.predict(wugs), truth.predict(wugs)))
        assert post.slip.mean == pytest.approx(truth.slip.mean, abs=6 * post.slip.mean.error)
    assert len(evidence) > 20
    assert 0.5 < np.sqrt(np.mean(np.square(evidence))) < 1.7
    assert 0.8 < np.sqrt(np.mean(np.square(others))) < 1.3


@pytest.fixture(scope="module")
def hard(random_ercs):
    return random_ercs(np.random.default_rng(1), 16, 24)


def test_past_the_budget_everything_is_marked(hard):
    model = bo.OT(ercs.as_tableaux(hard))
    post, truth = model.fit(seed=1, max_states=5), model.fit()
    assert not post.exact and not post.log_evidence.exact and "sampling" in repr(post)
    assert post.volume is None
    assert abs(post.log_volume - math.log(truth.volume)) < 5 * post.log_volume.error < 0.5
    draws = post.sample(50, seed=1)
    for array in (post.dominance, post.ranks, post.predict(), post.choose(), draws):
        assert array.attrs["exact"] == 0
    assert all(truth.probability(row) > 0 for row in [*draws.values, post.most_probable])
    assert not post.probability(post.most_probable).exact
    assert post.certain.equals(truth.certain)
    assert model.fit(seed=1, max_states=5).dominance.identical(post.dominance)


def test_exact_answers_are_refused_past_the_budget(hard):
    data = ercs.as_tableaux(hard)
    for ask in (
        lambda: bo.r_volume(hard, max_states=5),
        lambda: bo.OT(data).fit(exact=True, max_states=5),
        lambda: bo.typology(data, max_states=5),
        lambda: bias_strength(data, MarkednessBias(["C1"]), max_states=5),
    ):
        with pytest.raises(bo.LimitError, match="more than 5 states"):
            ask()


def test_a_prediction_past_the_budget_comes_from_exact_draws(problem):
    rng = np.random.default_rng(2)
    wugs = problem(rng, "Flat", 7)[0]
    wugs = wugs.with_counts(np.zeros(wugs.n_candidates))
    model = bo.OT(ercs.as_tableaux(["WLeeeee"]))
    post = model.fit(seed=1, max_states=2)
    estimate = post.predict(wugs)
    assert post.exact and estimate.attrs["exact"] == 0
    assert 0 < np.abs(z_scores(estimate, model.fit().predict(wugs))).max() < 6


def test_a_matrix_past_the_budget_comes_from_exact_draws():
    model = bo.OT(bo.load("finnish"), slip="estimate")
    post = model.fit(seed=1, max_states=200)
    assert post.log_evidence.exact and not post.sampled and not post.exact
    assert 0 < np.abs(z_scores(post.dominance, model.fit().dominance)).max() < 6
    assert model.fit(exact=True, max_states=200).dominance.attrs["exact"]


def test_a_normaliser_past_the_budget_is_estimated_alone():
    names = [f"C{j + 1}" for j in range(8)]
    prior = Pairwise(
        {(a, b): 0.1 * i for i, (a, b) in enumerate(zip(names, names[3:] + names[:3], strict=True))}
    )
    model = bo.OT(ercs.as_tableaux(["e" * i + "WL" + "e" * (6 - i) for i in range(7)]), prior)
    post = model.fit(seed=1, max_states=20)
    assert not post.exact and post.dominance.attrs["exact"]
    assert abs(post.log_evidence - model.fit().log_evidence) < 5 * post.log_evidence.error


def test_plackett_luce_evidence_is_exact_though_its_matrix_is_not():
    prior = PlackettLuce({f"C{j}": j for j in range(1, 13)})
    post = bo.OT(ercs.as_tableaux(["WL" + "e" * 10]), prior).fit(seed=1, max_states=50)
    assert not post.exact and post.log_evidence.exact
    assert post.log_evidence == pytest.approx(math.log(1 / 3))


@pytest.mark.parametrize("slip", [0, 0.2])
def test_leaving_one_out(slip):
    model = bo.OT(ercs.as_tableaux(["WLee", "eWLe", "WeLe", "eWWL"]), Flat(), slip)
    estimate, truth = model.log_loo(model.fit(seed=1, exact=False)), model.log_loo(model.fit())
    assert estimate.attrs["exact"] == 0
    assert (abs(estimate - truth) <= 6 * estimate["standard_error"] + 1e-12).all()
