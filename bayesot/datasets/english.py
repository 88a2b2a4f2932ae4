"""Deletion of word-final t and d in seven dialects of English."""

from bayesot.datasets.table import table
from bayesot.tableaux import Tableaux

# What deleting the stop violates, in each context.
_CONTEXTS = {
    "before a vowel": ["Max", "MaxPreV"],
    "before a pause": ["Max", "MaxFinal"],
    "before a consonant": ["Max"],
}

_PERCENT_DELETED = {
    "AAVE": (29, 73, 76),
    "Chicano": (45, 37, 62),
    "Jamaican": (63, 71, 85),
    "New York": (66, 83, 100),
    "Tejano": (25, 46, 62),
    "Trinidad": (21, 31, 81),
    "Philadelphia": (38, 12, 100),
}

_NOTES = (
    "Rates of t/d deletion from the 2009 draft of Coetzee and Pater (2011), as transcribed by the "
    "linglib project.",
    "The source gives percentages without token counts, so the data are proportions. Rescale "
    "them to assume a sample size.",
)


def deletion() -> Tableaux:
    """Three contexts in each dialect, as proportions."""
    tableaux = [
        (context, {"keep": ((100 - percent) / 100, ["*CT"]), "delete": (percent / 100, marks)})
        for rates in _PERCENT_DELETED.values()
        for (context, marks), percent in zip(_CONTEXTS.items(), rates, strict=True)
    ]
    return table(
        ["*CT", "Max", "MaxPreV", "MaxFinal"],
        tableaux,
        groups={"dialect": [dialect for dialect in _PERCENT_DELETED for _ in _CONTEXTS]},
        source="td-deletion",
        notes=_NOTES,
    )
