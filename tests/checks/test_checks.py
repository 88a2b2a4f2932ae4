import json
import subprocess
import sys
from itertools import permutations

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import hypergeom

import bayesot as bo
from bayesot.checks import identified
from bayesot.checks.rates import _log_p
from bayesot.ranking import ercs


def random_data(make, rng, k=4):
    tables = [rng.integers(0, 3, (rng.integers(1, 5), k)) for _ in range(rng.integers(1, 5))]
    return make(*([(rng.choice([0, 0, 5]), row) for row in table] for table in tables))


def pairs(findings):
    return {pair for f in findings for pair in zip(f.inputs, f.candidates, strict=True)}


def test_sound_data_have_no_findings(make):
    findings = make([(3, [1, 0]), (5, [0, 1])], [(3, [2, 0]), (5, [0, 1])]).check()
    assert not findings and findings.identified == 2
    assert "No check found a problem" in str(findings)


def test_simple_and_collective_bounding(make):
    data = make([(9, [0, 2]), (0, [2, 0]), (4, [1, 1]), (1, [0, 3]), (0, [3, 3])])
    collective, simple = data.check().of("bounded")
    assert collective.sentence == (
        '"out2" is observed for "in0" (4 tokens), but it is collectively bounded by "out0" and '
        '"out1".'
    )
    assert simple.sentence.endswith('(1 token), but it is harmonically bounded by "out0".')


@pytest.mark.parametrize("seed", range(40))
def test_bounding_rank_and_separation_equal_plain_methods(make, seed):
    data = random_data(make, np.random.default_rng(seed))
    findings, v = data.check(), data.violations
    bounded, margins = set(), [np.zeros(4)]
    for row in np.flatnonzero(data.counts):
        rivals = v[data.tableau == data.tableau[row]]
        margins += list(rivals - v[row])
        orders = map(list, permutations(range(4)))
        if not any(list(v[row, o]) == min(rivals[:, o].tolist()) for o in orders):
            bounded.add((data.inputs[data.tableau[row]], data.candidates[row]))
    margins = np.array(margins)
    assert pairs(findings.of("bounded")) == bounded

    known = identified(data)
    assert findings.identified == known.count == np.linalg.matrix_rank(margins)
    assert np.linalg.matrix_rank(np.vstack([margins, known.basis]), 1e-8) == known.count

    def gain(columns):
        part = margins[:, columns]
        return -linprog(-part.sum(axis=0), -part, np.zeros(len(part)), bounds=(0, 1)).fun

    unbounded = findings.of("unbounded")
    assert bool(unbounded) == (gain(slice(None)) > 1e-6)
    for finding in unbounded:
        assert gain([data.constraints.index(name) for name in finding.constraints]) > 1e-6


def test_single_winners_of_large_tableaux(make):
    table = np.random.default_rng(0).integers(0, 4, (60, 5))
    data = make(
        *([(i == t, [*row, t * (i == 0)]) for i, row in enumerate(table)] for t in range(60))
    )
    rows = np.flatnonzero(ercs.bounded(data) & (data.counts > 0))
    assert 0 < len(rows) < 60
    assert pairs(data.check().of("bounded")) == {(f"in{t}", f"out{t}") for t in data.tableau[rows]}


def test_ties_are_reported_once_for_an_input_that_returns(make):
    table = [(1, [1, 0]), (0, [0, 1]), (0, [1, 0])]
    (finding,) = make(table, table, inputs=["a", "a"]).check().of("tied")
    assert (finding.inputs, finding.candidates) == (("a",), ("out0", "out2"))
    assert "differ (2, 0)" in finding.sentence


def test_three_ways_to_be_idle(make):
    data = make(
        [(1, [0, 2, 0, 1]), (1, [0, 2, 0, 0])],
        [(0, [0, 1, 1, 0]), (0, [0, 1, 0, 0])],
    )
    assert [str(finding) for finding in data.check().of("idle")] == [
        "C1 is never violated.",
        "C2 is violated equally by all the candidates of each input.",
        "C3 is decisive only for inputs with no observations.",
    ]


@pytest.mark.parametrize("scale", [1, 1e-7, 1e7])
def test_the_identified_combination_is_named(make, scale):
    data = make(
        [(1, [1, 0, 0, 0, 0]), (1, [0, 2, 0, 0, 0])],
        [(1, [0, 0, scale, scale, 0]), (1, [0, 0, 0, 0, 0]), (1, [0, 0, 0, 0, 0.3])],
    )
    assert identified(data).combinations == ("w(C1) - 2 w(C2)", "w(C3) + w(C4)", "w(C5)")
    first, second = data.check().of("confounded")
    assert first.sentence == "The weights of C1 and C2 matter only through w(C1) - 2 w(C2)."
    assert second.constraints == ("C3", "C4")


def test_dutch_is_separable_and_its_inventory_is_not():
    (finding,) = bo.load("dutch").check()
    assert finding.kind == "unbounded" and "the weight of Faith grows" in finding.sentence
    inventory = bo.load("dutch-inventory").check()
    assert [finding.kind for finding in inventory] == ["bounded"] * 8


def test_weights_that_can_only_grow_together(make):
    data = make([(1, [1, 0, 0]), (1, [0, 1, 0]), (0, [1, 1, 0]), (1, [1, 0, 1])])
    assert [f.constraints for f in data.check().of("unbounded")] == [("C1", "C2")]


def rated(make, counts, **fields):
    return make(*([(a, [1, t]), (b, [0, t + 1])] for t, (a, b) in enumerate(counts)), **fields)


def test_unequal_rates(make):
    (finding,) = rated(make, [(215, 368), (39, 234)]).check().of("rates")
    assert finding.inputs == ("in0", "in1")
    assert "37% of 583 tokens" in finding.sentence and "14% of 273 tokens" in finding.sentence
    assert not rated(make, [(2, 4), (1, 6)]).check().of("rates")
    assert not rated(make, [(5_000_000, 5_000_000), (5_100_000, 4_900_000)]).check().of("rates")
    assert not rated(make, [(215, 368), (39, 234)], inputs=["a", "a"]).check().of("rates")


def test_trials_of_an_input_are_pooled(make):
    data = rated(make, [(1, 0)] * 12 + [(0, 1)] * 12, inputs=["a"] * 12 + ["b"] * 12)
    assert [set(finding.inputs) for finding in data.check().of("rates")] == [{"a", "b"}]


def test_false_alarms_are_rare_among_many_inputs(make):
    rng = np.random.default_rng(0)
    data, alarms = rated(make, [(0, 0)] * 300), 0
    for _ in range(100):
        n = rng.integers(1, 200, 300)
        x = rng.binomial(n, rng.uniform(0.01, 0.5))
        alarms += len(data.with_counts(np.column_stack([x, n - x]).ravel()).check().of("rates"))
    assert alarms <= 5


def test_p_values_bound_fishers_tightly():
    rng = np.random.default_rng(0)
    n, m = rng.integers(1, 400, (2, 500))
    x, y = rng.integers(0, n + 1), rng.integers(0, m + 1)
    tails = hypergeom.cdf(x, n + m, x + y, n), hypergeom.sf(x - 1, n + m, x + y, n)
    exact = np.minimum(2 * np.minimum(*tails), 1)
    ratio = np.exp(_log_p(x, n, y, m)) / exact
    assert ratio.min() > 1 - 1e-9 and ratio[exact < 0.01].max() < 1.2


def test_proportions(make):
    findings = rated(make, [(0.6, 0.4), (0.9, 0.1)]).check()
    assert "proportions" in findings.of("limit")[0].sentence
    assert "token" not in findings.of("rates")[0].sentence
    assert not rated(make, [(0.6, 0.4), (0.65, 0.35)]).check().of("rates")


def test_no_observations(make):
    findings = make([(0, [1, 0, 0]), (0, [0, 1, 0]), (0, [0, 1, 0])]).check()
    assert findings.identified == 0
    assert [finding.kind for finding in findings] == ["limit", "tied", "idle", "confounded"]


def test_hidden_structure(make):
    def hidden(*rows):
        return make(list(rows), candidates=["a", "a", "b", "b"], parses=["a1", "a2", "b1", "b2"])

    findings = hidden((5, [1, 1, 1]), (0, [1, 0, 0]), (2, [0, 1, 0]), (0, [0, 0, 1])).check()
    assert not findings.of("bounded")
    assert findings.identified == 1  # Two forms have one free rate between them.
    assert "identify only 1" in findings.of("confounded")[-1].sentence
    findings = hidden((5, [1, 1, 1]), (0, [1, 1, 1]), (2, [0, 1, 0]), (0, [0, 0, 1])).check()
    assert pairs(findings.of("bounded")) == {("in0", "a")}
    assert not findings.of("tied")


def test_long_lists_are_abridged_but_no_name_is_lost(make):
    findings = make(*[[(1, [1]), (0, [0])]] * 250).check()
    assert len(pairs(findings.of("bounded"))) == 250
    assert "... and 245 more." in str(findings) and len(str(findings).splitlines()) < 15


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_rows_and_columns_changes_nothing(make, seed):
    rng = np.random.default_rng(seed)
    data = random_data(make, rng)
    shuffled = data.take(rng.permutation(data.n_tableaux))
    shuffled = shuffled.with_constraints(rng.permutation(data.constraints).tolist())

    def gist(findings):
        return sorted(
            (f.kind, sorted(f.inputs), [] if f.kind == "unbounded" else sorted(f.constraints))
            for f in findings
        )

    assert gist(data.check()) == gist(shuffled.check())


def test_labels_cannot_drive_the_terminal(make):
    assert "\x1b" not in str(make([(1, [0, 1]), (1, [0, 0])], constraints=["\x1b[2J", "B"]).check())


@pytest.mark.parametrize(
    ("name", "count"),
    [("otsoft/AnttilaFinnishGenitivePlurals.txt", 7), ("maxent-ot/Shona_tableaux.csv", 44)],
)
def test_identified_directions_of_real_files(corpus, name, count):
    data = bo.read(corpus / name)
    assert data.check().identified == identified(data).count == count


def test_boersma_and_hayess_finnish(corpus):
    (finding,) = bo.read(corpus / "anttila-praat/Anttila.txt").check().of("rates")
    assert {"naapuri", "ministeri"} <= set(finding.inputs)


def test_the_command_prints_json_and_loads_no_sampler():
    script = (
        "import sys; from bayesot.cli import main; main(['check', 'finnish', '--json']); "
        "assert not {'pymc', 'pytensor', 'numba', 'arviz'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    result = json.loads(done.stdout)
    assert result["tokens"] == 3034 and result["identified"] == 4
    bounded = [f["inputs"] for f in result["findings"] if f["kind"] == "bounded"]
    assert bounded == [["poliisi"], ["kamera"], ["hetero"]]


def test_the_command_prints_text(capsys):
    from bayesot.cli import main

    assert main(["check", "dutch-inventory"]) == 0
    assert "... and 3 more." in capsys.readouterr().out
    assert main(["check", "dutch-inventory", "--all"]) == 0
    assert '"CCVCC" is observed' in capsys.readouterr().out
