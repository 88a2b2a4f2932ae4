"""Dominance probabilities and rank distributions, read off a recorded recursion.

Nothing is counted again. Each constraint ``b`` is followed up and down the one graph, which gives
its rank distribution and its standing against every other constraint at once.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from bayesot.ranking import bits
from bayesot.ranking.bits import Bits, first, has, load, only, rest, some
from bayesot.ranking.graph import Graph, Links
from bayesot.tableaux import Floats, Ints


def marginals(graph: Graph, weight: Floats, flat: bool) -> tuple[Floats, Floats]:
    """Return P(above, below) and P(constraint, rank).

    A graph may have split or dropped constraints only if the prior is `flat`.
    """
    above, ranks = np.zeros((2, graph.k, graph.k))
    (_interleaved if flat else _pooled)(graph, *graph.flows(weight), above, ranks)
    # The graph holds one order of each set of twins, and all orders are equally probable.
    mean = graph.twins[:, None] == graph.twins
    mean = mean / mean.sum(axis=1)
    above = np.where(mean > 0, 0.5, mean @ above @ mean)
    np.fill_diagonal(above, 0)
    # A pair that never stands one way then stands the other way with probability exactly 1.
    above /= above + above.T + np.eye(graph.k)
    return above, mean @ ranks


def _interleaved(graph: Graph, chance: Floats, flow: Floats, above: Floats, ranks: Floats) -> None:
    k, sizes = graph.k, graph.sizes
    starts = np.append(0, np.cumsum(sizes.astype(np.int64) + 1))
    table, work = np.empty(starts[-1]), np.empty((2, k + 3))
    flipped = tuple(bits.pack(graph.flipped[None])[0])
    for b in range(k):
        table[:] = 0
        column = np.zeros(k)
        shared = b, sizes, starts, chance, flipped, table, work, column
        graph.sweep(_rise, *shared, flow, _binomials(k), upward=True)
        graph.sweep(_descend, *shared)
        above[:, b], ranks[b] = column, table[1 : k + 1]


@cache
def _binomials(k: int) -> Floats:
    table = np.zeros((k + 1, k + 1))
    table[:, 0] = 1
    for n in range(1, k + 1):
        table[n, 1:] = table[n - 1, 1:] + table[n - 1, :-1]
    return table


@njit(cache=True, inline="always")
def _credit(column: Floats, members: Bits, amount: float) -> None:
    while some(members):
        column[first(members)] += amount
        members = rest(members)


@njit(cache=True, fastmath={"reassoc", "contract", "arcp"})
def _rise(
    links: Links,
    states: Ints,
    b: int,
    sizes: Any,
    starts: Ints,
    chance: Floats,
    flipped: Bits,
    table: Floats,
    work: Floats,
    column: Floats,
    flow: Floats,
    choose: Floats,
) -> None:
    """Give each state that holds `b` the distribution of its rank there.

    A state that `b` has just been parted from is told how many of its members stand above `b`.
    """
    sets, moves, placed, _, children, child = links
    me = only(b, flipped)
    homes, shares = np.empty(len(column) + 2, np.int64), np.empty(len(column) + 2)
    for state in states:
        if not has(sets, state, b):
            continue
        members, n = load(sets, state, me), sizes[state]
        bottom = state > 0 and some(members & flipped)
        own, loose, found, least = 0.0, 0.0, 0, n
        for move in range(moves[state], moves[state + 1]):
            c, mass = placed[move], flow[move]
            if c == b:
                own += chance[move]
                if bottom:
                    _credit(column, members ^ me, mass)
                continue
            if c >= 0 and not bottom:
                column[c] += mass
            free, home = members ^ only(c, me) if c >= 0 else members, 0
            for link in range(children[move], children[move + 1]):
                free ^= load(sets, child[link], me)
                home = child[link] if has(sets, child[link], b) else home
            d, mine = (sizes[home], starts[home]) if home else (np.int16(1), 0)
            if home:
                homes[found], shares[found], least = home, chance[move], min(least, d)
                found += 1
            else:
                loose += chance[move]
            if some(free & ~me):
                slots = 0.0 if home else 1.0
                for r in range(d if home else 0):
                    slots += table[mine + r] * (r + 1)
                _credit(column, free & ~me, mass * slots / (d + 1))
            for link in range(children[move], children[move + 1]):
                if child[link] == home:
                    continue
                e, theirs = sizes[child[link]], starts[child[link]]
                for j in range(e + 1):
                    ways = 0.0 if home else 1.0
                    for r in range(d if home else 0):
                        ways += (
                            table[mine + r] * choose[r + j, j] * choose[d - 1 - r + e - j, e - j]
                        )
                    table[theirs + j] += mass * ways / choose[d + e, e]
        # Ranks in a child become ranks here as the other constraints are shuffled in, one by one.
        work[0, : n + 1] = 0
        work[1, 0] = 0
        side = 0
        for d in range(least, n):
            for i in range(found):
                if sizes[homes[i]] == d:
                    mine = starts[homes[i]]
                    for r in range(d):
                        work[side, r + 1] += shares[i] * table[mine + r]
            if d < n - 1:
                work[side, d + 1] = 0
                for r in range(d + 1):
                    moved = work[side, r + 1] * (d - r) + work[side, r] * r
                    work[1 - side, r + 1] = moved / (d + 1)
                side = 1 - side
        here = starts[state]
        for r in range(n - 1):
            table[here + r + (not bottom)] = work[side, r + 1] + loose / (n - 1)
        table[here + (n - 1 if bottom else 0)] = own


@njit(cache=True, fastmath={"reassoc", "contract", "arcp"})
def _descend(
    links: Links,
    states: Ints,
    b: int,
    sizes: Any,
    starts: Ints,
    chance: Floats,
    flipped: Bits,
    table: Floats,
    work: Floats,
    column: Floats,
) -> None:
    """Pass down, through the states without `b`, how many of their members stand above it."""
    sets, moves, placed, _, children, child = links
    for state in states:
        if has(sets, state, b):
            continue
        members, n, here = load(sets, state, flipped), sizes[state], starts[state]
        bottom = some(members & flipped)
        over = 0.0
        for j in range(n):
            work[0, j] = table[here + j + (not bottom)]
            over += work[0, j]
        if bottom:
            over = table[here + n]
            work[0, n - 1] += over
        else:
            work[0, 0] += table[here]
        others = 0.0
        for j in range(1, n):
            others += work[0, j] * j / (n - 1)
        least = n
        for move in range(moves[state], moves[state + 1]):
            column[placed[move]] += chance[move] * over
            free = members ^ only(placed[move], members)
            for link in range(children[move], children[move + 1]):
                free ^= load(sets, child[link], members)
                least = min(least, sizes[child[link]])
            _credit(column, free, chance[move] * others)
        # A child is a random part of the rest, which is thinned to its size one by one.
        side = 0
        for d in range(n - 1, least - 1, -1):
            for move in range(moves[state], moves[state + 1]):
                for link in range(children[move], children[move + 1]):
                    if sizes[child[link]] == d:
                        theirs, share = starts[child[link]], chance[move]
                        for j in range(d + 1):
                            table[theirs + j] += share * work[side, j]
            for j in range(d):
                work[1 - side, j] = (work[side, j] * (d - j) + work[side, j + 1] * (j + 1)) / d
            side = 1 - side


def _pooled(graph: Graph, chance: Floats, flow: Floats, above: Floats, ranks: Floats) -> None:
    k, n = graph.k, len(graph.links.sets)
    classes = bits.pack(np.array([graph.pool == 0, graph.pool == 1]))
    lead = np.full((n, 2), 0.5)  # P(a given member of each pool is above one of the other pool)
    graph.sweep(_pool_against_pool, graph.pooled, k, chance, lead, upward=True)
    for b in range(k):
        shared = b, graph.pool[b], graph.pooled, chance, flow
        named = classes, lead, np.zeros((n, 2)), above, bits.empty(k)
        graph.sweep(_against_all, *shared, *named, upward=True)
        graph.sweep(_rank, *shared, graph.sizes, np.zeros(n), ranks[b])


@njit(cache=True)
def _pool_against_pool(
    links: Links, states: Ints, pooled: Any, k: int, chance: Floats, lead: Floats
) -> None:
    _, moves, placed, _, children, child = links
    for state in states:
        if pooled[state, 0] and pooled[state, 1]:
            lead[state] = 0
            for move in range(moves[state], moves[state + 1]):
                g = placed[move] - k
                drawn = 1 / pooled[state, g] if g >= 0 else 0.0
                for h in range(2):
                    later = lead[child[children[move]], h]
                    lead[state, h] += chance[move] * (drawn * (g == h) + (1 - drawn) * later)


@njit(cache=True)
def _against_all(
    links: Links,
    states: Ints,
    b: int,
    mine: int,
    pooled: Any,
    chance: Floats,
    flow: Floats,
    classes: Any,
    lead: Floats,
    ahead: Floats,
    above: Floats,
    empty: Bits,
) -> None:
    """Settle each pair with `b` at the move where one is placed, or the other joins a pool.

    ``ahead[state, g]`` becomes P(a given member of pool ``g`` is above `b`).
    """
    sets, moves, placed, _, children, child = links
    k, me = len(above), only(b, empty)
    for state in states:
        if not has(sets, state, b):
            continue
        members = load(sets, state, empty)
        for move in range(moves[state], moves[state + 1]):
            c = placed[move]
            if c == b:
                others = members ^ me
                while some(others):
                    above[b, first(others)] += flow[move]
                    others = rest(others)
                continue
            below = child[children[move]]
            named = has(sets, below, b)
            joining = members & ~load(sets, below, empty) & ~me
            joining = joining & ~only(c, empty) if 0 <= c < k else joining
            for g in range(2):
                later = ahead[below, g] if named else 0.5 if g == mine else lead[below, g]
                drawn = 1 / pooled[state, g] if c == k + g else 0.0
                ahead[state, g] += chance[move] * (drawn + (1 - drawn) * later)
                others = joining & load(classes, g, empty)
                while some(others):
                    above[first(others), b] += flow[move] * later
                    if named:
                        above[b, first(others)] += flow[move] * max(0.0, 1 - later)
                    others = rest(others)


@njit(cache=True)
def _rank(
    links: Links,
    states: Ints,
    b: int,
    mine: int,
    pooled: Any,
    chance: Floats,
    flow: Floats,
    sizes: Any,
    waiting: Floats,
    ranks: Floats,
) -> None:
    """Add up `b`'s ranks. `waiting` is the chance of being in a state with `b` in its pool."""
    sets, moves, placed, _, children, child = links
    k = len(ranks)
    for state in states:
        named = has(sets, state, b)
        if not named and not waiting[state]:
            continue
        for move in range(moves[state], moves[state + 1]):
            mass = flow[move] if named else waiting[state] * chance[move]
            drawn = 1.0 if placed[move] == b else 0.0
            if not named and placed[move] == k + mine:
                drawn = 1 / pooled[state, mine]
            if drawn:
                ranks[k - sizes[state]] += mass * drawn
            if drawn < 1 and not has(sets, child[children[move]], b):
                waiting[child[children[move]]] += mass * (1 - drawn)
