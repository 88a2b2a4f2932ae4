"""Bundled datasets. Each names its source in its notes."""

from collections.abc import Callable

from bayesot.datasets import dutch
from bayesot.errors import locate
from bayesot.tableaux import Tableaux

DATASETS: dict[str, Callable[[], Tableaux]] = {
    "dutch": dutch.mapping,
    "dutch-inventory": dutch.inventory,
}


def load(name: str) -> Tableaux:
    """Return a bundled dataset.

    Parameters
    ----------
    name : str
        A key of ``bayesot.datasets.DATASETS``, such as ``"dutch"``.
    """
    locate([name], list(DATASETS), "dataset")
    return DATASETS[name]()
