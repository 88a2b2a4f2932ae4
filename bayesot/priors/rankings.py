"""Priors on total rankings.

Every prior builds a ranking from the top. Placing ``c`` next, with the set ``R`` still unplaced,
has the factor ``worth[c] / sum(worth[R]) * exp(sum(theta[c, R]))``.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from bayesot.errors import ModelError, locate, number
from bayesot.tableaux import Floats

MAX_STRENGTH = 1e4
MAX_WORTH = 1e100

type Hierarchy = Sequence[str | Sequence[str]]


class Terms(NamedTuple):
    """A prior's numbers for one list of constraints.

    `log_total` is the log of the sum, over all rankings, of the product of their factors. It is
    None where that has no closed form.
    """

    worth: Floats
    theta: Floats
    log_total: float | None


@dataclass(frozen=True, repr=False)
class RankingPrior:
    """What all priors on rankings share.

    Parameters
    ----------
    a_priori : list of hierarchies, optional
        Rankings that are certain. A hierarchy lists constraints, or strata of constraints, from
        the top: ``[("A", "B")]`` puts A above B, and ``[(["A", "B"], ["C", "D"])]`` puts A and B
        above C and D. Other rankings get probability zero, and the prior is renormalised.
    """

    a_priori: Sequence[Hierarchy] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        hierarchies = []
        for hierarchy in self.a_priori:
            if isinstance(hierarchy, str) or len(hierarchy) < 2:
                raise ModelError(
                    "a_priori is a list of hierarchies, each with two or more levels, such as "
                    f"[('A', 'B')] or [(['A', 'B'], ['C'])]. It holds {hierarchy!r}."
                )
            hierarchies.append(tuple(_names(stratum, "A stratum") for stratum in hierarchy))
        object.__setattr__(self, "a_priori", tuple(hierarchies))

    def terms(self, constraints: Sequence[str]) -> Terms:
        """Return the prior's numbers, in the order of `constraints`."""
        k = len(constraints)
        return Terms(np.ones(k), np.zeros((k, k)), 0.0)

    def fixed_pairs(self, constraints: Sequence[str]) -> list[tuple[int, int]]:
        """Return the a priori rankings, as (above, below) positions in `constraints`."""
        return [
            pair
            for hierarchy in self.a_priori
            for upper, lower in pairwise(locate(stratum, constraints) for stratum in hierarchy)
            for pair in product(upper, lower)
        ]

    def __repr__(self) -> str:
        shown = [f.name for f in fields(self)[1:]] + ["a_priori"] * bool(self.a_priori)
        return f"{type(self).__name__}({', '.join(f'{n}={getattr(self, n)!r}' for n in shown)})"


@dataclass(frozen=True, repr=False)
class Flat(RankingPrior):
    """Every ranking is equally probable. See `RankingPrior` for `a_priori`."""


@dataclass(frozen=True, repr=False)
class MarkednessBias(RankingPrior):
    """Markedness tends to outrank faithfulness.

    A ranking's probability is proportional to exp(`strength` times its r-measure), the number of
    (markedness, faithfulness) pairs with the markedness constraint above.

    Parameters
    ----------
    faithfulness : list of str
        Every other constraint counts as markedness.
    strength : float
        Zero is the flat prior, and a negative strength favours faithfulness.
    """

    faithfulness: Sequence[str]
    strength: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "faithfulness", _names(self.faithfulness, "faithfulness"))
        object.__setattr__(self, "strength", _strength(self.strength))

    def terms(self, constraints: Sequence[str]) -> Terms:
        k, f = len(constraints), len(self.faithfulness)
        faithful = np.isin(np.arange(k), locate(self.faithfulness, constraints))
        theta = self.strength * np.outer(~faithful, faithful).astype(float)
        whole, *parts = (_log_mean_inversions(n, self.strength) for n in (k, f, k - f))
        return Terms(np.ones(k), theta, whole - sum(parts))


@dataclass(frozen=True, repr=False)
class Mallows(RankingPrior):
    """Rankings lie near a given order.

    Each pair that is opposite to `order` multiplies a ranking's probability by exp(-`strength`).

    Parameters
    ----------
    order : list of str
        Constraints from the top. The prior is indifferent to any that are left out.
    strength : float
    """

    order: Sequence[str]
    strength: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "order", _names(self.order, "order"))
        object.__setattr__(self, "strength", _strength(self.strength))

    def terms(self, constraints: Sequence[str]) -> Terms:
        worth, theta, _ = super().terms(constraints)
        order = locate(self.order, constraints)
        theta[np.ix_(order, order)] -= self.strength * np.tri(len(order), k=-1)
        return Terms(worth, theta, _log_mean_inversions(len(order), -self.strength))


@dataclass(frozen=True, repr=False)
class PlackettLuce(RankingPrior):
    """Each place, from the top, goes to an unplaced constraint in proportion to its worth.

    Parameters
    ----------
    worths : mapping of str to float
        Positive numbers. A constraint that is left out has worth 1.
    """

    worths: Mapping[str, float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.worths, Mapping):
            raise ModelError("Give the worths by name, as in PlackettLuce({'Max': 3}).")
        worths = {
            name: number(worth, f"The worth of {name!r}", 1 / MAX_WORTH, MAX_WORTH)
            for name, worth in self.worths.items()
        }
        object.__setattr__(self, "worths", worths)

    def terms(self, constraints: Sequence[str]) -> Terms:
        terms = super().terms(constraints)
        terms.worth[locate(self.worths, constraints)] = list(self.worths.values())
        return terms


@dataclass(frozen=True, repr=False)
class Pairwise(RankingPrior):
    """A ranking's probability is proportional to exp(the sum of theta over its pairs).

    Parameters
    ----------
    theta : mapping of (above, below) to float
        A pair that is left out has theta 0.
    """

    theta: Mapping[tuple[str, str], float]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.theta, Mapping) or not all(
            isinstance(pair, tuple) and len(pair) == len(set(pair)) == 2 for pair in self.theta
        ):
            raise ModelError(
                "Give theta for pairs of two different constraints, "
                "as in Pairwise({('Onset', 'Dep'): 2})."
            )
        object.__setattr__(self, "theta", {p: _strength(x) for p, x in self.theta.items()})

    def terms(self, constraints: Sequence[str]) -> Terms:
        worth, theta, _ = super().terms(constraints)
        for pair, value in self.theta.items():
            theta[tuple(locate(pair, constraints))] = value
        return Terms(worth, theta, None if theta.any() else 0.0)


def _log_mean_inversions(n: int, strength: float) -> float:
    """Return log E[exp(strength times inversions)] over the orders of n things: a q-factorial."""
    if not strength:
        return 0.0
    i, size = np.arange(1, n + 1), abs(strength)
    falling = np.log(np.expm1(-size * i) / (math.expm1(-size) * i)).sum()
    return float(falling) + max(strength, 0) * math.comb(n, 2)


def _names(names: str | Iterable[str], what: str) -> tuple[str, ...]:
    result = (names,) if isinstance(names, str) else tuple(names)
    if not result or not all(isinstance(name, str) for name in result):
        raise ModelError(f"{what} needs one or more constraint names, and got {names!r}.")
    if repeated := [name for name, times in Counter(result).items() if times > 1]:
        raise ModelError(f"{what} names {repeated[0]!r} twice. Name it once.")
    return tuple(map(str, result))


def _strength(value: object) -> float:
    return number(value, "A strength", -MAX_STRENGTH, MAX_STRENGTH)
