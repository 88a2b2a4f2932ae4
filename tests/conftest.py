import os
import sys
from pathlib import Path

import numpy as np
import pytest

import bayesot as bo

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(autouse=True)
def no_figures_left():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real files. Tests that use it skip when BAYESOT_CORPUS is unset."""
    if not os.environ.get("BAYESOT_CORPUS"):
        pytest.skip("BAYESOT_CORPUS is not set")
    return Path(os.environ["BAYESOT_CORPUS"])


@pytest.fixture(scope="session")
def make():
    """Build tableaux from one list of (count, violations) rows for each tableau."""

    def make(*tableaux, constraints=None, **fields):
        rows = [row for tableau in tableaux for row in tableau]
        defaults = {
            "constraints": constraints or [f"C{j + 1}" for j in range(len(rows[0][1]))],
            "inputs": [f"in{t}" for t in range(len(tableaux))],
            "candidates": [f"out{i}" for tableau in tableaux for i in range(len(tableau))],
            "offsets": np.cumsum([0, *map(len, tableaux)]),
            "violations": [violations for _, violations in rows],
            "counts": [count for count, _ in rows],
        }
        return bo.Tableaux(**(defaults | fields))

    return make
