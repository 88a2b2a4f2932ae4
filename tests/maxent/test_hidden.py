import numpy as np
import pytest
from scipy import special, stats

import bayesot as bo
from bayesot import priors


def test_posterior_over_hidden_parses_matches_quadrature(make, quadrature, agrees):
    rows = [(7, [1, 0]), (3, [1, 1]), (0, [0, 2]), (0, [0, 1]), (1, [0, 0])]
    data = make(rows, candidates=list("ababc"), parses=list("12345"))
    model = bo.MaxEnt(data, prior=priors.HalfNormal(2))

    def density(a, b):
        p = special.softmax([-a, -a - b, -2 * b, -b, 0 * a], axis=0)
        likelihood = 7 * np.log(p[0] + p[2]) + 3 * np.log(p[1] + p[3]) + np.log(p[4])
        return likelihood + stats.halfnorm.logpdf(a, 0, 2) + stats.halfnorm.logpdf(b, 0, 2)

    mass, means = quadrature(density, (0, 10), (0, 10))
    fit = model.fit(seed=1)
    agrees(fit["posterior"]["weight"], means)
    assert model.log_evidence(fit) == pytest.approx(mass, abs=0.05)
    assert model.rates(fit)["observed"].values == pytest.approx([7 / 11, 3 / 11, 1 / 11])
    assert model.rates(fit)["mean"].sum() == pytest.approx(1)


def test_a_form_whose_parses_all_underflow_keeps_its_likelihood(make):
    data = make([(0, [0]), (1, [200]), (0, [200])], candidates="abb", parses="123")
    density = bo.MaxEnt(data)._density()
    total, gradient, log_prior = density(np.array([10.0]))
    assert total - log_prior[0] == pytest.approx(np.log(2) - 2000)
    assert gradient[0] == pytest.approx(-200.1)


def test_separate_modes_are_never_reported_as_one(make):
    """Either of two analyses explains the data, and the ground between them is far worse."""
    data = make(
        [(400, [1, 0]), (0, [0, 1]), (100, [0.5, 0.5])],
        [(100, [0, 0]), (10, [0.5, 0.5])],
        candidates="aabab",
        parses="12345",
    )
    model = bo.MaxEnt(data)
    with pytest.warns(bo.ConvergenceWarning, match="2 separate modes"):
        fit = model.fit(seed=1)
    weight = fit["posterior"]["weight"].mean("draw").values
    assert sorted(weight[:, 0] > weight[:, 1]) == [False, False, True, True]
    assert not fit.attrs["converged"]
    with pytest.raises(bo.ModelError, match="converged fit"):
        model.log_evidence(fit)
    with pytest.warns(bo.ConvergenceWarning, match="about as well"):
        model.mode()


@pytest.mark.filterwarnings("ignore::bayesot.ConvergenceWarning")
@pytest.mark.parametrize("seed", [1, 6, 7])
def test_a_lesser_mode_gets_its_share_or_the_fit_fails(make, seed):
    """By quadrature, a mode far out along C1 holds 9.5%. Chains tend to leave it as they tune."""
    violations = [
        [[3, 2, 0], [2, 2, 2], [1, 3, 3], [3, 0, 0], [0, 3, 1], [0, 3, 3]],
        [[2, 3, 1], [3, 1, 2], [2, 2, 3], [1, 1, 0]],
        [[0, 2, 3], [3, 0, 0], [1, 3, 2], [0, 0, 0], [0, 2, 3], [3, 1, 3]],
    ]
    counts = [[20, 0, 0, 0, 0, 0], [60, 0, 0, 0], [19, 1, 0, 0, 0, 0]]
    tableaux = [list(zip(*rows, strict=True)) for rows in zip(counts, violations, strict=True)]
    data = make(*tableaux, candidates="xyyxxxxyxxxyxxyy", parses=range(16))
    fit = bo.MaxEnt(data).fit(seed=seed)
    share = (fit["posterior"]["weight"][..., 0] > 4).mean()
    assert not fit.attrs["converged"] or share == pytest.approx(0.095, abs=0.06)
