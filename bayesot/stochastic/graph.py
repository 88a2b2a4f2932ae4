"""The ways in which a tableau's candidates can be eliminated, as flat arrays for the kernels.

A state is a set of surviving candidates. None of the constraints that tell them apart has been
ranked yet, so the set alone says all that matters. An edge takes a state to the survivors of
whichever of those constraints comes out highest.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesot.tableaux import Floats, Ints, Tableaux

MAX_STATES = 4096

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

    tableaux: Ints
    edges: Ints
    members: Ints
    chance: Floats


class Oversize(NamedTuple):
    """A tableau with too many states: its position, contenders, and each candidate's contender."""

    tableau: int
    violations: Floats
    contender: Ints


@dataclass(frozen=True)
class Layout:
    """A graph, and where each candidate stands in it.

    `outcome` is -1 for candidates that never win, were not asked for, or are in an oversize
    tableau. `ties` counts the candidates with the same violations, which share a probability.
    """

    graph: Graph
    outcome: Ints
    ties: Ints
    oversize: tuple[Oversize, ...]


@lru_cache(maxsize=8)
def layout(data: Tableaux, observed: bool = False) -> Layout:
    """Lay out every candidate, or only the observed ones up to the first oversize tableau."""
    pooled, _, source = data.distinct()
    outcome = np.full(pooled.n_candidates, -1)
    ties = np.ones(pooled.n_candidates, np.int64)
    tableaux, edges, members, chance = [], [], [], []
    seen: dict[bytes, Ints | None] = {}
    too_large = {}
    for t in np.flatnonzero(pooled.totals > 0 if observed else pooled.sizes).tolist():
        rows = slice(pooled.offsets[t], pooled.offsets[t + 1])
        contenders, contender, ties[rows] = _contenders(pooled.violations[rows])
        n = len(contenders)
        shares = np.bincount(contender + 1, minlength=n + 1)[1:] / len(contender)
        weights = pooled.counts[rows] if observed else None
        wanted = np.bincount(contender + 1, weights, n + 1)[1:] > 0
        key = shares.tobytes() + wanted.tobytes() + contenders.tobytes()
        if key not in seen:
            found = _explore(contenders, _mask(wanted))
            seen[key] = None
            if found is not None:
                states, paths = found
                inner = [s for s in states if s.bit_count() > 1]
                leaves = [s.bit_length() - 1 for s in states[len(inner) :]]
                seen[key] = numbers = np.full(n + 1, -1)
                numbers[leaves] = len(chance) + np.arange(len(leaves))
                index = {s: i for i, s in enumerate(inner)}
                index |= {1 << c: ~numbers[c] for c in leaves}
                active = int(contenders.any(axis=0).sum())
                tableaux.append((len(edges), len(chance), len(inner), active))
                chance += shares[leaves].tolist()
                for parent, child, deciding, idle in sorted(paths, key=lambda e: index[e[0]]):
                    start = len(members)
                    members += deciding + idle
                    middle = start + len(deciding)
                    edges.append((index[parent], index[child], start, middle, len(members)))
        if (known := seen[key]) is not None:
            outcome[rows] = known[contender]
        else:
            too_large[t] = contenders, contender
            if observed:
                break
    tableaux.append((len(edges), len(chance), 0, 0))
    graph = Graph(
        np.array(tableaux, np.int64),
        np.array(edges, np.int64).reshape(-1, 5),
        np.array(members, np.int64),
        np.array(chance, np.float64),
    )
    oversize = []
    home = pooled.tableau[source[data.offsets[:-1]]]
    for t in np.flatnonzero(np.isin(home, list(too_large))).tolist():
        contenders, contender = too_large[home[t]]
        within = source[data.offsets[t] : data.offsets[t + 1]] - pooled.offsets[home[t]]
        oversize.append(Oversize(t, contenders, contender[within]))
    return Layout(graph, outcome[source], ties[source], tuple(oversize))


def _contenders(violations: Floats) -> tuple[Floats, Ints, Ints]:
    """Drop duplicates, and rows that another row bounds; keep only the order within each column.

    Also return, for each row, its contender or -1, and the number of rows that equal it.
    """
    contender = np.full(len(violations), -1)
    ties = np.ones(len(violations), np.int64)
    kept: list[int] = []
    # In lexical order, no row is bounded by a later one.
    alive = np.lexsort(violations.T)
    while alive.size:
        if len(kept) > MAX_STATES:
            # The tableau will be simulated, so the quadratic search is not worth finishing.
            _, first, inverse, copies = np.unique(violations[alive], True, True, True, axis=0)
            contender[alive], ties[alive] = len(kept) + inverse, copies[inverse]
            kept += alive[first].tolist()
            break
        excess = violations[alive] - violations[alive[0]]
        equal = alive[~excess.any(axis=1)]
        contender[equal], ties[equal] = len(kept), len(equal)
        kept.append(alive[0])
        alive = alive[(excess < 0).any(axis=1)]
    rows = violations[kept]
    order = rows.argsort(axis=0)
    steps = np.diff(np.take_along_axis(rows, order, 0), axis=0, prepend=rows.min(0, keepdims=True))
    np.put_along_axis(rows, order, (steps > 0).cumsum(axis=0), 0)
    return rows, contender, ties


def _mask(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _explore(ranks: Floats, wanted: int) -> tuple[list[int], list[_Edge]] | None:
    """Return the states that hold a wanted contender, largest first, and the edges among them."""
    if len(ranks) > MAX_STATES:
        return None
    levels = {
        j: [_mask(column == level) for level in range(int(column.max()) + 1)]
        for j, column in enumerate(ranks.T)
        if column.any()
    }

    def split(state: int, constraints: dict[int, int]) -> dict[int, int]:
        survivors = {}
        for j in constraints:
            for level in levels[j]:
                if best := state & level:
                    if best != state:
                        survivors[j] = best
                    break
        return survivors

    root = (1 << len(ranks)) - 1
    splits = {root: split(root, dict.fromkeys(levels, 0))}
    queue = [root]
    for state in queue:
        for child in splits[state].values():
            if child & wanted and child not in splits:
                if len(splits) == MAX_STATES:
                    return None
                splits[child] = split(child, splits[state])
                queue.append(child)
    edges = []
    for state, survivors in splits.items():
        groups: dict[int, list[int]] = {}
        for j, child in survivors.items():
            if child & wanted:
                groups.setdefault(child, []).append(j)
        for child, deciding in groups.items():
            later = splits[child]
            idle = [j for j, other in survivors.items() if other != child and j not in later]
            edges.append((state, child, deciding, idle))
    return sorted(splits, key=int.bit_count, reverse=True), edges
