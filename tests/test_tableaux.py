import pickle
from dataclasses import replace

import numpy as np
import pytest

import bayesot as bo
from bayesot.softmax import log_softmax


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(-1, [0]), (1, [1])], "count of -1"),
        ([(np.inf, [0]), (1, [1])], "count of inf"),
        ([(1, [0]), (1, [np.nan])], "'out1' of 'in0' has a violation of 'C1' of nan"),
        ([(1, [0]), (1, [-2])], "violation of 'C1' of -2"),
    ],
)
def test_bad_numbers_are_named(make, rows, cause):
    with pytest.raises(bo.DataError, match=cause):
        make(rows)


def test_bad_shapes_are_refused(make):
    with pytest.raises(bo.DataError, match="Two constraints are named 'A'"):
        make([(1, [0, 1])], constraints=["A", "A"])
    with pytest.raises(bo.DataError, match="Every tableau needs a candidate"):
        make([(1, [0])], [])
    with pytest.raises(bo.LimitError, match="1,001 constraints"):
        make([(1, [0] * 1001)])


def test_tableaux_cannot_change(make):
    counts = np.array([1.0, 2.0])
    data = make([(0, [0]), (0, [1])], counts=counts)
    counts[0] = 9
    assert data.n_tokens == 3
    for copy in (data, pickle.loads(pickle.dumps(data))):
        with pytest.raises(ValueError, match="read-only"):
            copy.counts[0] = 5


def test_xarray_view_keeps_everything(make):
    data = make(
        [(2, [0]), (0, [1]), (1, [2])],
        [(1, [3])],
        candidates=["a", "a", "b", "a"],
        parses=["(a)", "a", "b", "a"],
        groups={"speaker": ["x", "y"]},
        notes=["a note"],
    )
    back = bo.Tableaux.from_xarray(data.to_xarray())
    assert (back, back.notes, back.forms.tolist()) == (data, ("a note",), [0, 0, 2, 3])
    assert back != replace(data, groups={"speaker": ["x", "x"]})


@pytest.mark.parametrize("seed", range(20))
def test_pooling_changes_no_probability(make, seed):
    rng = np.random.default_rng(seed)
    shapes = [rng.integers(0, 3, (rng.integers(1, 5), 3)) for _ in range(4)]
    tableaux = [rng.permutation(shapes[i]) + rng.integers(0, 3, 3) for i in rng.integers(0, 4, 12)]
    data = make(*[[(rng.integers(0, 5), row) for row in rows] for rows in tableaux])
    pooled, tableau, candidate = data.distinct()
    weights = rng.exponential(size=3)
    log_p, pooled_log_p = (log_softmax(-d.violations @ weights, d.offsets) for d in (data, pooled))
    assert pooled.n_tableaux <= 4
    assert pooled_log_p[candidate] == pytest.approx(log_p)
    assert pooled_log_p @ pooled.counts == pytest.approx(log_p @ data.counts)
    assert (pooled.tableau[candidate] == tableau[data.tableau]).all()


def test_pooling_keeps_groups_apart(make):
    data = make(*[[(1, [0]), (0, [1])]] * 3, groups={"speaker": ["x", "y", "x"]})
    assert data.distinct().data.totals.tolist() == [3]
    assert data.distinct(["speaker"]).data.totals.tolist() == [2, 1]


def test_rescaling_gives_whole_counts_with_the_asked_total(make):
    data = make([(0.29, [0]), (0.71, [1])], [(1 / 3, [0])] * 3, [(0, [0])])
    assert data.proportions
    assert data.rescale(per_input=100).counts.tolist() == [29, 71, 34, 33, 33, 0]
    assert data.rescale(total=7).n_tokens == 7
    with pytest.raises(bo.ModelError, match="either total or per_input"):
        data.rescale(total=1, per_input=1)


def test_functions_refuse_a_count_for_a_missing_candidate():
    with pytest.raises(bo.DataError, match="not a candidate"):
        bo.Tableaux.from_functions(["a"], list, {"C": lambda i, o: 0}, {("a", "b"): 1})


def test_rescaling_names_the_forms_that_it_loses(make):
    data = make([(0.02, [1]), (0.98, [0])])
    with pytest.warns(bo.DataWarning, match='never observed: "in0 → out0"'):
        assert data.rescale(per_input=20).counts.tolist() == [0, 20]
    assert data.rescale(per_input=50).counts.tolist() == [1, 49]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d, w: bo.MaxEnt(d).predict(w, "wugs.csv"), "needs Tableaux, not a str"),
        (lambda d, w: bo.OT(d).fit().choose(d.to_frame()), "needs Tableaux, not a DataFrame"),
        (lambda d, w: bo.simulate(bo.MaxEnt(d), w, "wugs.csv"), "needs Tableaux"),
        (lambda d, w: bo.write("wugs.csv", d), "needs Tableaux"),
        (lambda d, w: bo.MaxEnt(d).predict({"C1": 1}), "have no weight: 'C2'"),
        (lambda d, w: bo.StochasticOT(d).probabilities({"C1": 1}), "have no value: 'C2'"),
        (lambda d, w: bo.StochasticOT(d).predict(bo.MaxEnt(d).mode()), "same grammar"),
        (lambda d, w: bo.show(d, bo.MaxEnt(d).fit(seed=1)), "one weight for each"),
        (lambda d, w: d.take(["in0"]), "positions"),
        (lambda d, w: bo.plots.hasse(bo.OT(d)), r"OT\(data\).fit"),
    ],
)
def test_a_likely_slip_is_named(make, call, message):
    with pytest.raises(bo.ModelError, match=message):
        call(make([(1, [0, 1]), (0, [1, 0])]), {"C1": 1, "C2": 2})


def test_a_mode_can_be_shown(make):
    mode = bo.MaxEnt(data := make([(3, [0]), (1, [1])])).mode()
    assert bo.show(data, mode).text() == bo.show(data, mode.weights).text()
