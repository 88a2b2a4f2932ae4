"""Numbers and names as they stand in a sentence."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import pairwise

from bayesot.prose import listing
from bayesot.ranking import Posterior

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def names(labels: Iterable[str], limit: int = 6) -> str:
    """Join labels as prose, cutting a long list short."""
    return listing(labels, limit, "")


def ranking(values: Mapping[str, float], limit: int = 6) -> str:
    """Write constraints from the highest value down, cutting a long ranking short."""
    first, *rest = order = sorted(values, key=lambda name: -values[name])[:limit]
    signs = ["=" if math.isclose(values[a], values[b]) else ">>" for a, b in pairwise(order)]
    steps = [f"{sign} {name}" for sign, name in zip(signs, rest, strict=True)]
    more = f", with {len(values) - limit:,} more below" * (len(values) > limit)
    return " ".join([first, *steps]) + more


def large(number: int | Decimal) -> str:
    """Write a count that may be far past the range of a float."""
    if number < 10**12:
        return f"{number:,.0f}"
    digits, power = f"{Decimal(number):.2e}".split("e+")
    return f"{digits} × 10{power.translate(_RAISED)}"


def volume(posterior: Posterior) -> str:
    """Say how many of all the rankings fit."""
    whole = large(math.factorial(len(posterior.constraints)))
    if posterior.volume is None:
        return f"An estimated {large(Decimal(posterior.log_volume).exp())} of {whole} rankings"
    return f"{large(posterior.volume)} of {whole} rankings"


def chance(p: float) -> str:
    """Write a probability that is not known to be 0 or 1."""
    return "over 0.99" if p > 0.99 else "under 0.01" if p < 0.01 else f"{p:.2f}"


def weight(value: float) -> str:
    """Write a weight to two decimals, or to two figures if it is tiny."""
    return f"{value:.2g}" if 0 < abs(value) < 0.095 else f"{value:.2f}"
