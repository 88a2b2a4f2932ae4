"""Small abstract problems from the literature on learning. One ranking fits each."""

from bayesot.datasets.table import table
from bayesot.tableaux import Tableaux


def pater() -> Tableaux:
    """The credit problem on which the GLA diverges: WLWee, eWLWe, eeWLW, eeeWL."""
    names = ["C1", "C2", "C3", "C4", "C5"]
    tableaux = [
        (f"in{i + 1}", {"winner": (1, [names[i + 1]]), "loser": (0, names[i : i + 3 : 2])})
        for i in range(4)
    ]
    note = (
        "The four ranking conditions of Pater (2008), transcribed. The tableaux are computed from "
        "them, with one mark for each W or L and one token for each winner."
    )
    return table(names, tableaux, source="pater", notes=[note])


def riggle() -> Tableaux:
    """One tableau whose winner gives WLe, LLW and LWW."""
    candidates = {
        "a": (1, ["C1", "C2", "C2"]),
        "b": (0, ["C1", "C1", "C2"]),
        "c": (0, ["C3", "C3"]),
        "d": (0, ["C2", "C2", "C2", "C3"]),
    }
    note = "The example tableau of Riggle (2008), transcribed, with one token for its winner."
    return table(["C1", "C2", "C3"], [("input", candidates)], source="riggle", notes=[note])
