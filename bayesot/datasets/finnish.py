"""Free variation in the Finnish genitive plural."""

from bayesot.datasets.table import Candidates, table
from bayesot.tableaux import Tableaux

# Anttila's grammar: the first stratum outranks the second, and each is free within.
STRATA = (("*H/I", "*Í", "*L.L"), ("*H/O", "*Ó", "*L/A", "*H.H", "*H́", "*X.X"))

_STEMS: dict[str, Candidates] = {
    "kamera": {"strong": (720, []), "weak": (4, ["*L.L"])},
    "hetero": {"strong": (389, []), "weak": (2, ["*L.L"])},
    "naapuri": {"strong": (215, ["*H/I", "*Í"]), "weak": (368, ["*L.L"])},
    "maailma": {"strong": (46, ["*H.H", "*H́"]), "weak": (45, ["*L/A", "*X.X"])},
    "korjaamo": {"strong": (76, ["*H/O", "*Ó", "*H.H", "*H́"]), "weak": (350, ["*X.X"])},
    "poliisi": {"strong": (13, ["*H/I", "*Í"]), "weak": (806, [])},
}

_NOTES = (
    "Corpus counts of Finnish genitive plurals for six stem types, from Anttila (1997), as "
    "transcribed by the linglib project. Only the violations that decide between the variants "
    "are given.",
    "Nineteen tokens are harmonically bounded, so a ranking model needs a slip above 0.",
)


def genitives() -> Tableaux:
    """Six stem types, each with a strong and a weak genitive plural."""
    return table([*STRATA[0], *STRATA[1]], list(_STEMS.items()), source="finnish", notes=_NOTES)
