"""Nasal substitution in Tagalog."""

from dataclasses import replace

from bayesot.tableaux import Tableaux

_NOTES = (
    "The constraints on Tagalog nasal substitution of Zuraw (2010), as transcribed by the linglib "
    "project.",
    "The tableaux hold no observations. They serve for typology and for prediction.",
)


def substitution() -> Tableaux:
    """Six stem-initial stops, each of which a nasal prefix may replace."""
    data = Tableaux.from_functions(
        "ptkbdg",
        lambda _: ("unsubstituted", "substituted"),
        {
            "NasSub": lambda _, output: output == "unsubstituted",
            "*NC": lambda stop, output: output == "unsubstituted" and stop in "ptk",
            "*Associate": lambda _, output: output == "substituted",
            "*[m": lambda _, output: output == "substituted",
            "*[n": lambda stop, output: output == "substituted" and stop in "tdkg",
            "*[ŋ": lambda stop, output: output == "substituted" and stop in "kg",
        },
    )
    return replace(data, source="tagalog", notes=_NOTES)
