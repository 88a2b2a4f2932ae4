from itertools import permutations

import numpy as np
import pytest


@pytest.fixture(scope="session")
def variable(make):
    """Random tableaux in which every candidate is observed."""

    def variable(seed, k=4, marks=2, tableaux=3, rows=4):
        rng = np.random.default_rng(seed)
        return make(
            *(
                [(rng.integers(1, 30), rng.integers(marks, size=k)) for _ in range(rows)]
                for _ in range(tableaux)
            )
        )

    return variable


@pytest.fixture(scope="session")
def winners():
    """Mark, for each ranking, the candidates that win under it."""

    def winners(data, rankings=None):
        tables = [t.tolist() for t in np.split(data.violations, data.offsets[1:-1])]
        marked = []
        for ranking in rankings or permutations(range(len(data.constraints))):
            keys = [[[row[j] for j in ranking] for row in table] for table in tables]
            marked.append([key == min(table) for table in keys for key in table])
        return np.array(marked)

    return winners


@pytest.fixture(scope="session")
def language(variable, winners):
    """Random tableaux with the winners of a random ranking, and that ranking."""

    def language(seed, k=5, **options):
        data = variable(seed, k, **({"marks": 3, "tableaux": 10} | options))
        ranking = np.random.default_rng(seed + 1000).permutation(k).tolist()
        return data.with_counts(winners(data, [ranking])[0]), ranking

    return language
