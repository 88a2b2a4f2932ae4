"""Dutch syllable types in child-directed speech, in two readings."""

from collections.abc import Callable
from dataclasses import replace

from bayesot.tableaux import Tableaux

RATES = {
    "CV": 4481,
    "CVC": 3205,
    "VC": 1199,
    "V": 385,
    "CVCC": 325,
    "CCVC": 198,
    "CCV": 138,
    "VCC": 42,
    "CCVCC": 26,
}

MARKEDNESS: dict[str, Callable[[str, str], float]] = {
    "*ComplexOnset": lambda _, output: output.startswith("CC"),
    "*ComplexCoda": lambda _, output: output.endswith("CC"),
    "Onset": lambda _, output: output.startswith("V"),
    "*Coda": lambda _, output: output.endswith("C"),
}

_NOTES = (
    "Child-directed speech collected by Joost van de Weijer, from Table 1 of Jäger (2007), after "
    "Boersma and Levelt (2000), as transcribed by the linglib project.",
    "The source gives rates per 10,000 and the corpus size is unverified, so the data count "
    "9,999 tokens. Rescale them to assume another size.",
)


def mapping() -> Tableaux:
    """Every type is an input with all nine as candidates, and every token is faithful."""
    data = Tableaux.from_functions(
        RATES,
        lambda _: RATES,
        {"Faith": lambda given, output: given != output, **MARKEDNESS},
        {(syllable, syllable): rate for syllable, rate in RATES.items()},
    )
    return replace(data, source="dutch", notes=_NOTES)


def inventory() -> Tableaux:
    """One tableau in which the nine types compete on markedness alone."""
    counts = {("syllable", syllable): rate for syllable, rate in RATES.items()}
    data = Tableaux.from_functions(["syllable"], lambda _: RATES, MARKEDNESS, counts)
    return replace(data, source="dutch-inventory", notes=_NOTES)
