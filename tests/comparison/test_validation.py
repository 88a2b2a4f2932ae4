from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import bayesot as bo
from bayesot import comparison
from bayesot.comparison import compare, loo


def without(data, rows, tokens=None):
    counts = data.counts.copy()
    counts[rows] -= counts[rows] if tokens is None else tokens
    return data.with_counts(counts)


def predicted(grid, data):
    mass, p, _ = grid(data)
    return np.log(mass @ p / mass.sum())


def test_psis_agrees_with_quadrature_and_with_refitting(maxent, small, grid):
    model, fit = maxent
    score, rows = loo(model, fit), np.flatnonzero(small.counts)
    exact = [predicted(grid, without(small, row, 1))[row] for row in rows]
    refitted = [
        np.log(model.predict(model.with_data(without(small, row, 1)).fit(seed=2))[..., row].mean())
        for row in rows
    ]
    assert score.log_p[rows] == pytest.approx(exact, abs=0.06)
    assert score.elpd == pytest.approx(exact @ small.counts[rows], abs=0.15)
    assert score.elpd == pytest.approx(refitted @ small.counts[rows], abs=0.2)
    assert score.elpd < predicted(grid, small) @ small.counts - 1
    tokens = np.repeat(score.log_p, small.counts.astype(int))
    assert score.se == pytest.approx(tokens.std(ddof=1) * np.sqrt(len(tokens)))
    assert (score.left_out, score.method, score.reliable) == ("token", "PSIS", True)


@pytest.mark.parametrize("unit", ["input", "speaker"])
def test_cross_validation_agrees_with_quadrature(maxent, small, grid, unit):
    level = small.factor(unit)[1][small.tableau]
    exact = [
        predicted(grid, without(small, level == i))[level == i] @ small.counts[level == i]
        for i in range(level.max() + 1)
    ]
    score = loo(*maxent, leave_out=unit)
    assert score.units()[0] == pytest.approx(exact, abs=0.1)
    assert score.left_out == unit and score.method == f"{len(exact)} folds"


def test_the_tableaux_of_one_input_leave_together(maxent, small, grid):
    data = replace(small, inputs=["a", "b", "c", "c"])
    model = maxent[0].with_data(data)
    held = data.tableau >= 2
    score = loo(model, model.fit(seed=1), leave_out="input")
    assert score.method == "3 folds"
    assert score.log_p[held] == pytest.approx(predicted(grid, without(data, held))[held], abs=0.06)


def test_a_left_out_speaker_is_predicted_as_a_new_one(make):
    rates = (9, 8, 9, 1)
    data = make(*([(n, [0]), (10 - n, [1])] for n in rates), groups={"speaker": "abcd"})
    model = bo.MaxEnt(
        data,
        prior=bo.priors.Normal(0, 2, signed=True),
        by="speaker",
        spread=bo.priors.HalfNormal(1),
    )
    others = model.with_data(data.take([0, 1, 2]))
    new = others.predict(others.fit(seed=1, draws=2000), data.take([3])).mean(["chain", "draw"])
    score = loo(model, model.fit(seed=1), leave_out="speaker")
    assert np.exp(score.log_p[-2:]) == pytest.approx(new.values, abs=0.025)


def test_eight_million_tokens_score_the_entropy_less_the_parameters(make):
    data = make([(6_000_000, [0]), (2_000_000, [1])])
    model = bo.MaxEnt(data)
    score = loo(model, model.fit(seed=1))
    assert score.elpd == pytest.approx(data.counts @ np.log([0.75, 0.25]) - 1, abs=0.2)


def test_a_lone_surprising_token_is_refitted_or_reported(make, grid):
    data = make([(0, [0]), (1, [12])], [(1, [0]), (0, [0.1])])
    model = bo.MaxEnt(data, prior=bo.priors.HalfNormal(2))
    fit = model.fit(seed=1)
    score = loo(model, fit)
    assert score.method == "PSIS, 1 refitted" and score.reliable
    assert score.log_p[1] == pytest.approx(predicted(grid, without(data, 1))[1], abs=0.3)
    with pytest.warns(bo.ConvergenceWarning, match="Pareto k"):
        score = loo(model, fit, refits=0)
    assert not score.reliable and score.pareto_k[1] > 0.7


def test_nearly_constant_columns_raise_no_alarm():
    model = bo.MaxEnt(bo.load("dutch"))
    score = loo(model, model.fit(seed=1))
    assert score.method == "PSIS" and score.reliable and -0.5 < score.elpd < -0.1


def test_hidden_structure_is_scored_by_form(make, grid):
    data = make(
        [(6, [0, 1]), (0, [1, 0]), (3, [1, 1])], candidates=["a", "a", "b"], parses=["1", "2", "3"]
    )
    model = bo.MaxEnt(data, prior=bo.priors.HalfNormal(2))
    prior, p, _ = grid(data.with_counts([0, 0, 0]))
    a = p[:, 0] + p[:, 1]

    def evidence(n, m):
        return prior @ (a**n * (1 - a) ** m)

    exact = np.log(evidence(6, 3) / [evidence(5, 3), evidence(6, 2)])
    assert loo(model, model.fit(seed=1)).log_p[[0, 2]] == pytest.approx(exact, abs=0.06)


@pytest.mark.parametrize("unit", ["token", "input"])
def test_ot_agrees_with_enumeration(small, unit):
    model = bo.OT(small, slip=0.2)
    p = []
    for order in permutations(range(2)):
        rows = np.lexsort((*small.violations[:, order[::-1]].T, small.tableau))
        wins = np.isin(np.arange(small.n_candidates), rows[small.offsets[:-1]])
        p.append(0.8 * wins + 0.2 / small.sizes[small.tableau])
    exact = 0
    for row in np.flatnonzero(small.counts):
        held = (row, 1) if unit == "token" else (small.tableau == small.tableau[row],)
        mass = np.prod(np.array(p) ** without(small, *held).counts, axis=1)
        exact += small.counts[row] * np.log(mass @ p / mass.sum())[row]
    assert loo(model, model.fit(), leave_out=unit).elpd == pytest.approx(exact)


def test_a_learner_never_sees_the_token_that_it_is_scored_on(make):
    # Each input has a constraint of its own, so the others teach nothing about it.
    def data(k):
        return make(*([(1, 0 * row), (0, row)] for row in np.eye(k)))

    for k, method in ((3, "relearned"), (51, "folds")):
        run = bo.learn(bo.SGA(), data(k), trials=2000, runs=2, seed=1)
        assert bo.learners.predict(run)[:, ::2].min() > 0.6
        score = loo(run)
        assert score.method.endswith(method) and score.elpd == pytest.approx(k * np.log(0.5))


def test_compare_pairs_the_differences(maxent, small):
    fewer = maxent[0].with_data(small.with_constraints(["C1"]))
    models = {"one": (fewer, fewer.fit(seed=1)), "two": maxent}
    table = compare(models)
    tokens = {n: np.repeat(loo(*m).log_p, small.counts.astype(int)) for n, m in models.items()}
    gap = tokens[table.index[1]] - tokens[table.index[0]]
    assert table["elpd_diff"].tolist() == pytest.approx([0, gap.sum()]) and gap.sum() < 0
    assert table["diff_se"].tolist() == pytest.approx([0, gap.std(ddof=1) * np.sqrt(len(gap))])
    assert set(table["left_out"]) == {"token"}


def test_impossible_tokens_give_minus_infinity_and_no_nan(maxent, small):
    run = bo.learn(bo.GLA(), small, trials=200, runs=2, seed=1)
    table = compare({"gla": run, "maxent": maxent})
    assert table.index.tolist() == ["maxent", "gla"] and table.loc["gla", "elpd"] == -np.inf
    assert "probability 0 to 3 of the tokens" in table.loc["gla", "note"]
    assert table.notna().all(axis=None) and compare({"gla": run}).notna().all(axis=None)


def test_refusals(maxent, small, make):
    model, fit = maxent
    other = bo.OT(without(small, 0, 1), slip=0.1)
    lone = bo.OT(make([(2, [0]), (0, [1])]))
    for message, call in {
        "different data": lambda: compare({"a": maxent, "b": (other, other.fit())}),
        "other priors": lambda: loo(bo.MaxEnt(small), fit),
        "other data": lambda: loo(model.with_data(other.data), fit),
        "needs the posterior": lambda: loo(model, {"C1": 1, "C2": 1}),
        "with its fit": lambda: compare({"a": model}),
        "by name": lambda: compare([maxent]),
        "Nearest: 'speaker'": lambda: loo(model, fit, leave_out="speakers"),
        "Only one input": lambda: loo(lone, lone.fit(), leave_out="input"),
        "get_executor": lambda: loo(model, fit, leave_out="input", executor=4),
    }.items():
        with pytest.raises(bo.ModelError, match=message):
            call()


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_results_do_not_depend_on_the_executor(maxent, small):
    from distributed import Client, LocalCluster

    ot = bo.OT(small, slip=0.2)
    run = bo.learn(bo.SGA(), small, trials=500, runs=2, seed=1)
    models = {"maxent": maxent, "ot": (ot, ot.fit()), "sga": run}

    def results(executor):
        ranks = comparison.calibrate(maxent[0], 10, seed=3, executor=executor).ranks
        return compare(models, leave_out="speaker", seed=3, executor=executor), ranks

    expected = results(None)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        ThreadPoolExecutor(2) as threads,
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster) as client,
    ):
        for executor in (threads, client.get_executor()):
            for found, wanted in zip(results(executor), expected, strict=True):
                pd.testing.assert_frame_equal(found, wanted, check_exact=True)
