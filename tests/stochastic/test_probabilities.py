from itertools import permutations

import numpy as np
import pytest
from scipy.integrate import cumulative_simpson
from scipy.special import log_ndtr, logsumexp
from scipy.stats import norm

import bayesot as bo
from bayesot.ranking import ercs
from bayesot.stochastic import accuracy, graph, log_probabilities
from bayesot.stochastic.kernel import evaluate


def tableaux(make, *tables):
    return make(*([(0, row) for row in table] for table in tables))


def random_data(make, rng, k, n=3):
    return tableaux(make, *(rng.integers(0, 3, (rng.integers(1, 7), k)) for _ in range(n)))


def by_enumeration(data, log_chance):
    """Sum over every ranking, given each ranking's log probability."""
    total = np.full(data.n_candidates, -np.inf)
    for order in permutations(range(len(data.constraints))):
        weight = log_chance(list(order))
        for t in range(data.n_tableaux):
            rows = np.flatnonzero(data.tableau == t)
            marks = [tuple(data.violations[row, list(order)]) for row in rows]
            winners = rows[[mark == min(marks) for mark in marks]]
            total[winners] = np.logaddexp(total[winners], weight - np.log(len(winners)))
    return total


@pytest.mark.parametrize("gap", [0, 0.5, 3, 10, 20, 45, 90, 100, 300, 3000])
@pytest.mark.parametrize("noise", [2.0, 0.7])
def test_two_constraints_follow_the_closed_form(make, gap, noise):
    found = log_probabilities(tableaux(make, [[1, 0], [0, 1]]), [100 + gap, 100], noise)
    expected = log_ndtr(np.array([-gap, gap]) / (noise * np.sqrt(2)))
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_equal_values_count_rankings(make, seed):
    data = random_data(make, np.random.default_rng(seed), 5)
    expected = by_enumeration(data, lambda _: -np.log(120))
    np.testing.assert_allclose(log_probabilities(data, np.zeros(5)), expected, atol=1e-9)


def test_one_constraint_against_seventy(make):
    data = tableaux(make, [[1] * 70 + [0], [0] * 70 + [1]])
    assert np.exp(log_probabilities(data, np.zeros(71))) == pytest.approx([1 / 71, 70 / 71], 1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_agrees_with_a_much_finer_grid(make, seed):
    rng = np.random.default_rng(seed)
    data, values = random_data(make, rng, 4), rng.normal(0, 1 + seed, 4)
    grid = np.linspace(values.min() - 20, values.max() + 20, 20_001)
    density = norm.pdf(grid, values[:, None], 2)

    def log_chance(order):
        below = 1.0
        for j in order[::-1]:
            below = cumulative_simpson(density[j] * below, x=grid, initial=0)
        return np.log(max(below[-1], 1e-300))

    expected = np.exp(by_enumeration(data, log_chance))
    np.testing.assert_allclose(np.exp(log_probabilities(data, values)), expected, atol=1e-9)


@pytest.mark.parametrize(
    "values", [(0, 9, 20), (0, 30, 31), (0, 1, 60), (0, 50, 100), (0, 150, 300), (0, 299, 300)]
)
def test_every_ranking_of_three_in_the_tails(make, values):
    data = tableaux(make, list(permutations(range(3))))
    z = (np.arange(-40, 340, 0.01) - np.array(values)[:, None]) / 2

    def log_chance(order):
        top, middle, bottom = z[order]
        return logsumexp(log_ndtr(-top) + norm.logpdf(middle) + log_ndtr(bottom)) + np.log(0.005)

    expected = by_enumeration(data, log_chance)
    np.testing.assert_allclose(log_probabilities(data, values), expected, atol=2e-6, rtol=0)


@pytest.mark.parametrize("seed", range(4))
def test_invariants_over_wide_values(make, seed):
    rng = np.random.default_rng(seed)
    data = random_data(make, rng, 8, 5)
    values = rng.normal(0, 1, (2, 4, 8)) * np.array([1, 10, 30, 150])[:, None]
    logs = log_probabilities(data, values)
    np.testing.assert_allclose(np.add.reduceat(np.exp(logs), data.offsets[:-1], -1), 1, atol=1e-9)
    assert (np.isinf(logs) == ercs.bounded(data)).all()
    order = rng.permutation(8)
    shuffled = data.with_constraints([data.constraints[j] for j in order])
    again = log_probabilities(shuffled, 3 * values[..., order] + 100, noise=6)
    np.testing.assert_allclose(again, logs, atol=1e-5)


def test_ties_share_and_slips_spread(make):
    data = tableaux(make, [[1, 0], [0, 1], [0, 1], [1, 1]], [[2, 2]])
    p = norm.cdf(3 / np.sqrt(8))
    pure = np.array([1 - p, p / 2, p / 2, 0, 1])
    found = np.exp(log_probabilities(data, [[3, 0], [3, 0]], slip=[0, 0.2]))
    chance = np.array([0.25, 0.25, 0.25, 0.25, 1])
    np.testing.assert_allclose(found, [pure, 0.8 * pure + 0.2 * chance], atol=1e-10)


@pytest.mark.parametrize("spread", [0.5, 3, 10, 60])
@pytest.mark.parametrize("slip", [0.0, 0.1])
def test_gradient_passes_a_numerical_check(make, spread, slip):
    rng = np.random.default_rng(int(spread))
    plan = graph.layout(random_data(make, rng, 6, 6)).graph
    weights, strict = rng.normal(size=len(plan.chance)), np.ones(len(plan.chance))
    point = np.append(rng.normal(0, spread, 6), slip)

    def total(x):
        return evaluate(*plan, x[:-1].copy(), x[-1], weights[:0], strict)[0] @ weights

    steps = 1e-4 * np.eye(7)[: 7 if slip else 6]
    numerical = [(total(point + step) - total(point - step)) / 2e-4 for step in steps]
    gradient = evaluate(*plan, point[:-1].copy(), slip, weights, strict)[1]
    np.testing.assert_allclose(gradient[: len(steps)], numerical, rtol=1e-5, atol=1e-4)


def test_agrees_with_praats_simulation(make, tmp_path):
    praat = pytest.importorskip("parselmouth").praat
    rng = np.random.default_rng(0)
    # Distinct rows, since Praat does not break ties evenly among three.
    data = tableaux(make, *(np.unique(rng.integers(0, 3, (6, 5)), axis=0) for _ in range(4)))
    data, values = data.with_counts(np.ones(data.n_candidates)), rng.normal(100, 2, 5)
    bo.write(data, tmp_path / "data.Collection")
    grammar = praat.call("Read from file", str(tmp_path / "data.Collection"))[0]
    for j, value in enumerate(values, 1):
        praat.call(grammar, "Set ranking", j, value, value)
    praat.run("random_initializeWithSeedUnsafelyButPredictably (1)")
    table = praat.call(grammar, "To output Distributions", 100_000, 2.0)
    counts = [praat.call(table, "Get value", i + 1, 1) for i in range(data.n_candidates)]
    p = np.exp(log_probabilities(data, values))
    assert (abs(counts - 1e5 * p) <= 5 * np.sqrt(1e5 * p * (1 - p)) + 1e-3).all()


def test_oversize_tableaux_are_simulated_and_marked(make, monkeypatch):
    rows = [*permutations(range(4)), (0, 1, 2, 3), (3, 3, 3, 3)]
    data = tableaux(make, rows, [[1, 0, 0, 0], [0, 1, 0, 0]], rows[::-1])
    values = {"C1": 0, "C2": 1, "C3": 3, "C4": 40}
    model = bo.StochasticOT(data)
    exact = model.probabilities(values, slip=0.1)
    assert exact.attrs == {"exact": 1, "standard_error": 0}
    graph.layout.cache_clear()
    monkeypatch.setattr(graph, "MAX_STATES", 10)
    try:
        found = model.probabilities(values, slip=0.1)
        assert accuracy(data, np.zeros(4)) == found.attrs
        assert found.attrs == {"exact": 0, "standard_error": pytest.approx(0.5 / 1e5**0.5)}
        assert model.rates(values).attrs["exact"] == 0
        np.testing.assert_allclose(found, exact, atol=5 * found.attrs["standard_error"])
        np.testing.assert_allclose(found[26:28], exact[26:28], atol=1e-12)
        assert found.equals(model.probabilities(values, slip=0.1))
        assert np.isfinite(model.log_predict(values)[:25]).all()
        with pytest.raises(bo.LimitError, match="'in0' can be narrowed down"):
            model.with_data(data.with_counts(np.arange(54) == 0)).fit()
    finally:
        graph.layout.cache_clear()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, np.nan],), "finite"),
        (([0, 1, 2],), "each of 2"),
        (([0, 1], 0), "noise"),
        (([0, 1], 2, 1), "slip"),
    ],
)
def test_bad_arguments(make, arguments, message):
    with pytest.raises(bo.ModelError, match=message):
        log_probabilities(tableaux(make, [[1, 0], [0, 1]]), *arguments)
