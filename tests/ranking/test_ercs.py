import numpy as np
import pytest

import bayesot as bo
from bayesot.priors import Flat
from bayesot.ranking import Rankings, ercs


def test_riggles_ercs(make):
    data = make([(1, [1, 2, 0]), (0, [2, 1, 0]), (0, [0, 0, 2]), (0, [0, 3, 1])])
    rows = ercs.extract(data).ercs
    assert ercs.spell(rows) == ["WLe", "LLW", "LWW"]
    assert ercs.rcd(rows) == [[2], [0], [1]]


@pytest.mark.parametrize(
    ("strings", "message"),
    [(["WL", "WLe"], "ERC 2 has 3"), (["W?"], "W, L and e"), ([], "no ERCs")],
)
def test_bad_ercs(strings, message):
    with pytest.raises(bo.DataError, match=message):
        bo.r_volume(strings)


def test_conflicts_are_minimal():
    rng = np.random.default_rng(0)
    longest = 0
    for _ in range(200):
        rows = rng.choice(np.int8([1, 0, -1]), (rng.integers(1, 9), 5))
        rows[np.arange(len(rows)), rng.integers(5, size=len(rows))] = 1
        chosen = ercs.conflict(rows)
        assert bool(chosen) == (bo.r_volume(ercs.spell(rows)) == 0) == (ercs.rcd(rows) is None)
        assert not chosen or ercs.rcd(rows[chosen]) is None
        for spared in range(len(chosen)):
            assert ercs.rcd(np.delete(rows[chosen], spared, axis=0)) is not None
        longest = max(longest, len(chosen))
    assert longest >= 3


def test_bounding_against_enumeration(make, enumeration):
    rng = np.random.default_rng(0)
    data = make(*([(0, row) for row in rng.integers(1, 9, (n, 4))] for n in (1, 2, 5, 5, 40, 600)))
    wins = enumeration(data, Flat()).wins(data).any(axis=0)
    assert (ercs.bounded(data) == ~wins).all()


def test_collective_bounding(make):
    data = make([(0, [0, 2]), (0, [2, 0]), (0, [1, 1]), (0, [0, 3]), (0, [0, 2])])
    assert ercs.bounded(data).tolist() == [False, False, True, True, False]
    assert [ercs.bounding(data, row) for row in (0, 2, 3)] == [[], [0, 1], [0]]


def test_equivalent_ercs_have_one_basis():
    space = Rankings("ABCD")
    tidy = space.given(ercs.parse(["WLee", "eWLL"]))
    verbose = space.given(ercs.parse(["WWLe", "WeeL", "eWeL", "WLee", "eWLW", "WWWW"]))
    assert ercs.spell(tidy.ercs) == ercs.spell(verbose.ercs) == ["WLee", "eWLL"]
