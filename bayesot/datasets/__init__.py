"""Bundled datasets. Each names its source in its notes."""

from collections.abc import Callable

from bayesot.datasets import abstract, dutch, english, finnish, tagalog
from bayesot.errors import locate
from bayesot.tableaux import Tableaux

DATASETS: dict[str, Callable[[], Tableaux]] = {
    "dutch": dutch.mapping,
    "dutch-inventory": dutch.inventory,
    "finnish": finnish.genitives,
    "td-deletion": english.deletion,
    "tagalog": tagalog.substitution,
    "pater": abstract.pater,
    "riggle": abstract.riggle,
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
