import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import optimize, stats

import bayesot as bo


@pytest.fixture(scope="module")
def model(make):
    data = make(
        [(5, [0, 1, 0]), (2, [1, 0, 0]), (0, [2, 0, 1])],
        [(3, [1, 0, 0]), (1, [0, 0, 2])],
        [(0, [0, 0, 1]), (0, [1, 1, 0])],
        [(1, [2, 1, 1]), (4, [1, 2, 1]), (1, [3, 1, 2])],
    )
    return bo.MaxEnt(data.with_counts(5 * data.counts))


@pytest.fixture(scope="module")
def fit(model):
    return model.fit(seed=1)


def test_density_and_gradient_equal_the_textbook_model(model):
    data = model.data
    tokens = np.repeat(np.arange(data.n_candidates), data.counts.astype(int))
    real = np.arange(3) < data.sizes[:, None]
    padded = np.zeros((*real.shape, 3))
    padded[real] = data.violations
    with pm.Model() as textbook:
        weight = pm.HalfNormal("weight", 10, shape=3)
        harmony = pt.where(real, -(padded * weight).sum(axis=-1), -np.inf)[data.tableau[tokens]]
        chosen = tokens - data.offsets[data.tableau[tokens]]
        pm.Categorical("token", logit_p=harmony, observed=chosen)
    functions = [
        m.compile_fn([m.logp(), m.dlogp()], mode="FAST_COMPILE")
        for m in (textbook, model.to_pymc())
    ]
    for log_weight in np.random.default_rng(0).normal(size=(5, 3)):
        theirs, ours = (np.hstack(f({"weight_log__": log_weight})) for f in functions)
        assert ours == pytest.approx(theirs, rel=1e-9)
        # fit() samples the same density, of pooled tableaux and without the log transform.
        total, gradient, _ = model._density()(np.exp(log_weight))
        sampled = [total + log_weight.sum(), *(gradient * np.exp(log_weight) + 1)]
        assert sampled == pytest.approx(theirs, rel=1e-9)


def test_pymc_samples_and_predicts_unaided(model, fit, agrees):
    with model.to_pymc():
        theirs = pm.sample(chains=2, random_seed=1, progressbar=False)
        prior = pm.sample_prior_predictive(20, random_seed=1)["prior_predictive"]["counts"]
        counts = pm.sample_posterior_predictive(theirs, random_seed=1, progressbar=False)
    agrees(
        theirs["posterior"]["weight"],
        fit["posterior"]["weight"].mean(("chain", "draw")).values,
        slack=0.05,
    )
    data = model.data
    assert (np.add.reduceat(prior.values, data.offsets[:-1], axis=-1) == data.totals).all()
    expected = model.rates(theirs)["mean"].values * data.totals[data.tableau]
    agrees(
        counts["posterior_predictive"]["counts"].isel(candidate=[0, 1, 3, 7, 8]),
        expected[[0, 1, 3, 7, 8]],
    )


def test_arviz_reads_a_fit(model, fit):
    assert list(az.summary(fit).index) == ["weight[C1]", "weight[C2]", "weight[C3]"]
    weight = fit["posterior"]["weight"]
    log_prior = -((weight / 10) ** 2) / 2 + np.log(2 / np.pi / 100) / 2
    assert fit["log_prior"]["weight"].values == pytest.approx(log_prior.values)
    total = np.log(model.predict(fit)) @ fit["tableaux"]["count"]
    assert fit["log_likelihood"]["counts"].sum("token").values == pytest.approx(total.values)
    assert total.mean() - 3 < az.loo(fit).elpd < total.mean()
    assert (az.psense(fit, group="likelihood")["weight"] > az.psense(fit)["weight"]).all()
    for plot in (az.plot_trace, az.plot_rank, az.plot_pair, az.plot_energy):
        assert plot(fit).viz["figure"].item().axes
    plt.close("all")


def test_millions_of_tokens_make_no_larger_a_fit():
    large = bo.MaxEnt(bo.load("dutch-inventory").rescale(total=8_000_000))
    fit = large.fit(seed=1)
    pointwise = fit["log_likelihood"]["counts"]
    assert pointwise.sizes["tableau"] == 1
    # Twice the drop from the maximum is chi-squared on four degrees of freedom.
    drop = large.mode().log_likelihood - pointwise.sum("tableau").mean()
    assert float(drop) == pytest.approx(2, abs=0.2)


@pytest.fixture(scope="module")
def mixed(model):
    named = {"C1": bo.priors.Normal(1, 2, signed=True), "C2": bo.priors.Fixed(0.5)}
    return bo.MaxEnt(model.data, prior=bo.priors.Normal(2, 3), priors=named)


def test_mixed_priors_have_the_right_density_under_their_transform(mixed):
    graph = mixed.to_pymc()
    density = graph.compile_fn([graph.logp(), graph.dlogp()], mode="FAST_COMPILE")

    def expected(z):
        weights = {"C1": z[0], "C2": 0.5, "C3": np.exp(z[1])}
        prior = stats.norm.logpdf(z[0], 1, 2) + z[1]
        prior += stats.truncnorm.logpdf(weights["C3"], -2 / 3, np.inf, 2, 3)
        return prior + np.log(mixed.predict(weights).values) @ mixed.data.counts

    for z in np.random.default_rng(0).normal(size=(3, 2)):
        total, gradient = density({"weight_blocks__": z})
        assert total == pytest.approx(expected(z))
        assert gradient == pytest.approx(optimize.approx_fprime(z, expected), abs=1e-4)


def test_pymc_predicts_from_a_fit_with_mixed_priors(mixed, agrees):
    fit = mixed.fit(seed=1)
    with mixed.to_pymc():
        drawn = pm.sample_posterior_predictive(
            fit, freeze_vars=["weight"], random_seed=1, progressbar=False
        )
    expected = mixed.rates(fit)["mean"].values * mixed.data.totals[mixed.data.tableau]
    agrees(drawn["posterior_predictive"]["counts"].isel(candidate=[0, 3, 7]), expected[[0, 3, 7]])


def test_arviz_leaves_out_tokens_that_no_weight_affects(make):
    fit = bo.MaxEnt(make([(10, [1]), (90, [0])], [(5, [1])], [(1, [2]), (2, [2])])).fit(seed=1)
    pointwise = az.loo(fit, pointwise=True).elpd_i.values
    assert pointwise[100:] == pytest.approx([0] * 5 + [np.log(0.5)] * 3, abs=1e-9)


def test_one_chain_must_keep_its_dimension(model, fit, tmp_path):
    for call in (
        lambda one: bo.save_fit(one, tmp_path / "fit.nc"),
        model.log_evidence,
        lambda one: bo.exceeds(one, "C1", "C2"),
        lambda one: bo.prior_sensitivity(model, one),
    ):
        with pytest.raises(bo.ModelError, match=r"chain=\[0\]"):
            call(fit.sel(chain=0))
        call(fit.sel(chain=[0]))
