"""The ways in which a tableau's candidates can be eliminated, as flat arrays for the kernels.

A state is a set of surviving candidates. None of the constraints that tell them apart has been
ranked yet, so the set alone says all that matters. An edge takes a state to the survivors of
whichever of those constraints comes out highest.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from bayesot.ranking.ercs import bounded
from bayesot.tableaux import Floats, Ints, Tableaux

MAX_STATES = 4096
_EDGES_AT_ONCE = 2000

# PyMC's data are 32 bits wide, and one width means one compilation.
Indices = NDArray[np.int32]

# An edge's parent, its child, the constraints that decide it, and the others that it leaves idle.
type _Edge = tuple[int, int, list[int], list[int]]


class Graph(NamedTuple):
    """States and edges of several tableaux.

    Attributes
    ----------
    tableaux : array (tableau + 1, 4)
        Each tableau's first edge, first outcome, number of states and of active constraints.
    edges : array (edge, 5)
        Parent, child, and three positions in `members`: the deciding constraints run from the
        first to the second, and those left idle from there to the third. States are numbered
        within a tableau, parents first, and edges are sorted by parent. A child ``~o`` is outcome
        ``o``: a winning candidate together with any that tie with it.
    members : array of int
    chance : array (outcome,)
        The share of its tableau's candidates that each outcome holds.
    """

    tableaux: Indices
    edges: Indices
    members: Indices
    chance: Floats

    def parts(self) -> Iterator[Self]:
        """Yield the graph a few tableaux at a time, so that Ctrl-C is heard between them."""
        block = self.tableaux[:-1, 0] // _EDGES_AT_ONCE
        firsts = np.unique(block, return_index=True)[1].tolist()
        for first, last in pairwise([*firsts, len(block)]):
            yield self._replace(tableaux=self.tableaux[first : last + 1])


class Oversize(NamedTuple):
    """A tableau with too many states: its position, contenders, and each candidate's contender."""

    tableau: int
    violations: Floats
    contender: Ints


@dataclass(frozen=True)
class Layout:
    """A graph, and where each candidate stands in it.

    `outcome` is -1 for candidates that never win or are in an oversize tableau.
    `ties` counts the candidates with the same violations, which share a probability.
    """

    graph: Graph
    outcome: Ints
    ties: Ints
    oversize: tuple[Oversize, ...]


@lru_cache(maxsize=8)
def layout(data: Tableaux) -> Layout:
    """Build one graph for all the tableaux, with those that Stochastic OT treats alike merged."""
    pooled, home, source = data.distinct()
    contender, ties = _contenders(pooled)
    outcome = np.full(pooled.n_candidates, -1)
    tableaux: list[tuple[int, ...]] = []
    edges: list[tuple[int, ...]] = []
    members: list[int] = []
    chance: list[float] = []
    first_outcome: dict[bytes, int | None] = {}
    too_large = {}
    for t in range(pooled.n_tableaux):
        rows = slice(pooled.offsets[t], pooled.offsets[t + 1])
        own = contender[rows]
        numbers, first = np.unique(own, return_index=True)
        first = first[numbers >= 0]
        ranks, shares = _ranks(pooled.violations[rows][first]), ties[rows][first] / len(own)
        key = shares.tobytes() + ranks.tobytes()
        if key not in first_outcome:
            first_outcome[key] = None
            if (paths := _explore(ranks)) is not None:
                first_outcome[key] = len(chance)
                index = {state: i for i, state in enumerate(dict.fromkeys(e[0] for e in paths))}
                active = int(ranks.any(axis=0).sum())
                tableaux.append((len(edges), len(chance), len(index), active))
                index |= {1 << c: ~(len(chance) + c) for c in range(len(ranks))}
                chance += shares.tolist()
                for parent, child, deciding, idle in paths:
                    start = len(members)
                    members += deciding + idle
                    middle = start + len(deciding)
                    edges.append((index[parent], index[child], start, middle, len(members)))
        if (base := first_outcome[key]) is None:
            too_large[t] = ranks
        else:
            outcome[rows] = np.where(own < 0, -1, base + own)
    tableaux.append((len(edges), len(chance), 0, 0))
    graph = Graph(
        np.array(tableaux, np.int32),
        np.array(edges, np.int32).reshape(-1, 5),
        np.array(members, np.int32),
        np.array(chance, np.float64),
    )
    oversize = tuple(
        Oversize(t, too_large[home[t]], contender[source[data.offsets[t] : data.offsets[t + 1]]])
        for t in np.flatnonzero(np.isin(home, list(too_large))).tolist()
    )
    return Layout(graph, outcome[source], ties[source], oversize)


def _contenders(pooled: Tableaux) -> tuple[Ints, Ints]:
    """Number the distinct possible winners of each tableau, and count each row's copies.

    Bounded rows get -1. Pooling has put the copies of a row next to each other.
    """
    new = np.append(True, (pooled.violations[1:] != pooled.violations[:-1]).any(axis=1))
    new[pooled.offsets[:-1]] = True
    profile = new.cumsum() - 1
    possible = ~bounded(pooled)
    before = np.append(0, (new & possible).cumsum())
    number = before[1:] - 1 - before[pooled.offsets[pooled.tableau]]
    return np.where(possible, number, -1), np.bincount(profile)[profile]


def _ranks(violations: Floats) -> Floats:
    """Keep only the order within each column, which is all that OT looks at."""
    order = violations.argsort(axis=0)
    steps = np.diff(np.take_along_axis(violations, order, 0), axis=0) > 0
    ranks = np.zeros_like(violations)
    np.put_along_axis(ranks, order[1:], steps.cumsum(axis=0), 0)
    return ranks


def _mask(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _explore(ranks: Floats) -> list[_Edge] | None:
    """Return the edges, those from the largest states first, or None past the limit."""
    if len(ranks) > MAX_STATES:
        return None
    levels = {
        j: [_mask(column == level) for level in range(int(column.max()) + 1)]
        for j, column in enumerate(ranks.T)
        if column.any()
    }

    def split(state: int, constraints: Iterable[int]) -> dict[int, int]:
        survivors = {}
        for j in constraints:
            for level in levels[j]:
                if best := state & level:
                    if best != state:
                        survivors[j] = best
                    break
        return survivors

    root = (1 << len(ranks)) - 1
    splits = {root: split(root, levels)}
    queue = [root]
    for state in queue:
        for child in splits[state].values():
            if child not in splits:
                if len(splits) == MAX_STATES:
                    return None
                splits[child] = split(child, splits[state])
                queue.append(child)
    edges = []
    for state in sorted(splits, key=int.bit_count, reverse=True):
        groups: dict[int, list[int]] = {}
        for j, child in splits[state].items():
            groups.setdefault(child, []).append(j)
        for child, deciding in groups.items():
            later = splits[child]
            idle = [j for j, other in splits[state].items() if other != child and j not in later]
            edges.append((state, child, deciding, idle))
    return edges
