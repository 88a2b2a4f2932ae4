from itertools import permutations

import numpy as np
import pytest

import bayesot as bo
from bayesot.learners import bcd, r_measure, rcd
from bayesot.ranking.ercs import as_tableaux


@pytest.mark.parametrize("seed", range(15))
def test_every_refinement_fits(language, winners, seed):
    data, _ = language(seed, tableaux=3)
    places = np.argsort(list(permutations(range(5))))
    fits = (winners(data) >= data.counts).all(axis=1)
    for strata in (rcd(data), bcd(data, ["C1", "C3"])):
        level = {name: i for i, stratum in enumerate(strata) for name in stratum}
        levels = np.array([level[name] for name in data.constraints])
        respects = (places[:, :, None] < places[:, None, :]) >= (levels[:, None] < levels)
        assert fits[respects.all(axis=(1, 2))].all()
    assert rcd(data)[0] == [f"C{j + 1}" for j in np.flatnonzero((places[fits] == 0).any(axis=0))]


def test_known_rankings():
    assert rcd(bo.load("riggle")) == [["C3"], ["C1"], ["C2"]]
    markedness = ["*ComplexOnset", "*ComplexCoda", "Onset", "*Coda"]
    assert bcd(bo.load("dutch"), ["Faith"]) == [["Faith"], markedness]


@pytest.mark.parametrize(
    ("ercs", "expected"),
    [
        # Faithfulness waits, and an inactive constraint goes to the bottom.
        (["WLeWee"], "M1 M3, M2, F1 F2 F3"),
        (["eLeWee"], "M1 M3, F1, M2, F2 F3"),
        # The smallest gang: F3 alone does what F1 and F2 do together.
        (["LLLWeW", "LLLeWW"], "F3, M1 M2 M3, F1 F2"),
        (["LLLWee", "LLLeWe"], "F1 F2, M1 M2 M3, F3"),
        # The richest cascade: F2 frees M2, which frees M3.
        (["LeeWee", "eLeeWe", "eWLeee"], "F2, M2, M3, F1, M1, F3"),
        # No gang frees any markedness at once.
        (["eeeWLe", "LLLeWe"], "F1, F2, M1 M2 M3, F3"),
    ],
)
def test_bcd(ercs, expected):
    data = as_tableaux(ercs, ["M1", "M2", "M3", "F1", "F2", "F3"])
    assert ", ".join(map(" ".join, bcd(data, ["F1", "F2", "F3"]))) == expected


def test_r_measure():
    assert r_measure(["M1", "F1", "M2", "F2"], ["F1", "F2"]) == 3
    assert r_measure([["M1", "M2"], ["M3", "F1"], ["F2"]], ["F1", "F2"]) == 5
    with pytest.raises(bo.ModelError, match="Unknown constraint 'F'"):
        r_measure(["M1", "F1"], ["F"])


def test_inconsistent_data_name_the_conflict():
    with pytest.raises(bo.BayesotError, match=r"(?s)No ranking.*kamera"):
        rcd(bo.load("finnish"))
