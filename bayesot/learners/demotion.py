"""Batch rankers: Recursive and Biased Constraint Demotion, and the r-measure."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np

from bayesot.errors import LimitError, locate
from bayesot.priors.rankings import Hierarchy
from bayesot.ranking import ercs
from bayesot.ranking.conflicts import explain
from bayesot.tableaux import Tableaux

MAX_GANGS = 1_000_000

type Strata = list[list[str]]


def rcd(data: Tableaux) -> Strata:
    """Rank every constraint as high as it can go: Tesar and Smolensky's RCD.

    Returns the strata, from the top. Every ranking that respects them fits the data.
    """
    return [[data.constraints[j] for j in stratum] for stratum in _consistent(data)[1]]


def bcd(data: Tableaux, faithfulness: Sequence[str]) -> Strata:
    """Rank faithfulness as low as it can go: Prince and Tesar's Biased Constraint Demotion.

    Markedness is placed whenever it can be. Failing that, the next stratum is the smallest set of
    faithfulness constraints that frees a markedness constraint. Of several such sets it is the one
    that lets most markedness follow, and then the first in the data's order. This is a greedy
    search, which need not reach the largest `r_measure`.

    Parameters
    ----------
    data : Tableaux
    faithfulness : list of str
        Every other constraint counts as markedness.
    """
    faithful = set(locate(faithfulness, data.constraints))
    conditions = _consistent(data)[0]
    # Sets of ERCs are the bits of an int.
    wins, losses = (
        [int.from_bytes(np.packbits(column).tobytes()) for column in (conditions == side).T]
        for side in (1, -1)
    )

    def satisfy(open_: int, stratum: Sequence[int]) -> int:
        for j in stratum:
            open_ &= ~wins[j]
        return open_

    def cascade(open_: int, marked: list[int]) -> int:
        """Count the markedness constraints that can be placed before more faithfulness."""
        waiting = marked
        while free := [j for j in waiting if not losses[j] & open_]:
            open_, waiting = satisfy(open_, free), [j for j in waiting if j not in free]
        return len(marked) - len(waiting)

    def gang(open_: int, active: list[int], marked: list[int]) -> list[int]:
        left = satisfy(open_, active)
        near = [losses[j] & open_ for j in marked if not losses[j] & left]
        useful = [j for j in active if any(wins[j] & against for against in near)]
        for size in range(1, len(useful) + 1):
            if comb(len(useful), size) > MAX_GANGS:
                raise LimitError(
                    f"BCD would have to try more than {MAX_GANGS:,} sets of faithfulness "
                    "constraints. Use rcd, or OT with a MarkednessBias prior."
                )
            best = max(combinations(useful, size), key=lambda g: cascade(satisfy(open_, g), marked))
            if cascade(satisfy(open_, best), marked):
                return list(best)
        return active

    unplaced, open_, strata = list(range(len(data.constraints))), -1, []
    while unplaced:
        free = [j for j in unplaced if not losses[j] & open_]
        marked = [j for j in unplaced if j not in faithful]
        stratum = (
            [j for j in free if j not in faithful]
            or gang(open_, [j for j in free if wins[j] & open_], marked)
            or free
        )
        strata.append([data.constraints[j] for j in stratum])
        open_, unplaced = satisfy(open_, stratum), [j for j in unplaced if j not in stratum]
    return strata


def r_measure(strata: Hierarchy, faithfulness: Sequence[str]) -> int:
    """Count the pairs of a markedness constraint above a faithfulness constraint.

    Prince and Tesar take a larger count to mean a more restrictive grammar.

    Parameters
    ----------
    strata : list of names, or of lists of names
        A ranking or a stratified hierarchy, from the top.
    faithfulness : list of str
    """
    levels = [[level] if isinstance(level, str) else list(level) for level in strata]
    names = [name for level in levels for name in level]
    faithful = {names[j] for j in locate(faithfulness, names)}
    measure = above = 0
    for level in levels:
        measure += above * len(faithful.intersection(level))
        above += len(set(level) - faithful)
    return measure


def _consistent(data: Tableaux) -> tuple[ercs.ERCs, list[list[int]]]:
    """Return the data's ERCs and RCD's strata, or say why there are none."""
    found = ercs.extract(data)
    strata = ercs.rcd(found.ercs)
    if strata is None:
        raise explain(data, found.ercs[:0])
    return found.ercs, strata
