"""Each dataset gives the figures of its source, found here by trying every ranking."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest

import bayesot as bo
from bayesot.datasets import DATASETS, finnish


def languages(data, rankings=None):
    """Count the rankings that give each choice of winners."""
    tables = np.split(data.violations, data.offsets[1:-1])
    return Counter(
        tuple(int(np.lexsort(table[:, ranking[::-1]].T)[0]) for table in tables)
        for ranking in rankings or permutations(range(len(data.constraints)))
    )


def choosing(candidate, volumes):
    return ((np.array(list(volumes)) == candidate).T @ list(volumes.values())).tolist()


@pytest.mark.parametrize("name", DATASETS)
def test_names_its_source(name):
    data = bo.load(name)
    assert data.source == name
    assert "transcribed" in data.notes[0]


def test_unknown_name():
    with pytest.raises(bo.ModelError, match="Nearest: 'finnish'"):
        bo.load("finish")


def test_dutch():
    data = bo.load("dutch")
    assert data.n_tokens == 9999
    assert (data.counts @ data.violations).tolist() == [0, 362, 393, 1626, 4995]
    assert languages(data)[tuple(range(9))] == 24
    inventory = bo.load("dutch-inventory")
    assert (inventory.counts @ inventory.violations).tolist() == [362, 393, 1626, 4995]


def test_finnish():
    data = bo.load("finnish")
    assert data.constraints == finnish.STRATA[0] + finnish.STRATA[1]
    rankings = [a + b for a in permutations(range(3)) for b in permutations(range(3, 9))]
    assert choosing(0, languages(data, rankings)) == [4320, 4320, 1440, 2160, 864, 0]
    assert data.totals.tolist() == [724, 391, 583, 91, 426, 819]


def test_deletion():
    data = bo.load("td-deletion")
    assert data.proportions
    np.testing.assert_allclose(data.totals, 1)
    tejano = data.take(np.array(data.groups["dialect"]) == "Tejano")
    assert tejano.counts[1::2].tolist() == [0.25, 0.46, 0.62]
    assert choosing(1, languages(tejano)) == [8, 8, 12]
    assert sorted(languages(tejano).values()) == [2, 2, 2, 6, 12]


def test_tagalog():
    volumes = languages(bo.load("tagalog"))
    assert choosing(1, volumes) == [360, 288, 240, 240, 180, 144]
    assert len(volumes) == 10


@pytest.mark.parametrize(
    ("name", "ercs", "ranking"),
    [
        ("pater", ["WLWee", "eWLWe", "eeWLW", "eeeWL"], (0, 1, 2, 3, 4)),
        ("riggle", ["WLe", "LLW", "LWW"], (2, 0, 1)),
    ],
)
def test_one_ranking_fits(name, ercs, ranking):
    data = bo.load(name)
    signs = np.sign(data.violations - data.violations[data.offsets[data.tableau]]).astype(int)
    assert ["".join("eWL"[s] for s in row) for row in signs[data.counts == 0]] == ercs
    winners = (0,) * data.n_tableaux
    assert languages(data)[winners] == languages(data, [ranking])[winners] == 1
