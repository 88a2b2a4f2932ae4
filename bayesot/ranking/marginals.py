"""Dominance probabilities and rank distributions, read off a recorded recursion.

Nothing is counted again. Each constraint ``b`` is followed up and down the one graph, which gives
its rank distribution and its standing against every other constraint at once.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from bayesot.compiled import compiled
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
    """Each state has a row of `table`: the rank of ``b`` in it, or how many are above ``b``."""
    k, sizes = graph.k, graph.sizes
    starts = np.append(0, np.cumsum(sizes.astype(np.int64) + 1))
    table, flipped = np.empty(starts[-1]), tuple(bits.pack(graph.flipped[None])[0])
    for b in range(k):
        table[:] = 0
        column = np.zeros(k)
        shared = b, sizes, starts, chance, flipped, *_shuffles(k), table, column
        graph.sweep(_rise, *shared, flow, upward=True)
        graph.sweep(_descend, *shared)
        above[:, b], ranks[b] = column, table[1 : k + 1]


@lru_cache(4)
def _shuffles(k: int) -> tuple[Floats, Floats]:
    """Return the ways to interleave i things with j, at [i, j] and at [i, k - j]."""
    table = np.zeros((k + 1, k + 1))
    table[0] = 1
    for i in range(1, k + 1):
        table[i, : k + 1 - i] = table[i - 1, : k + 1 - i].cumsum()
    return table, table[:, ::-1].copy()


_vectorised = compiled(error_model="numpy", fastmath={"reassoc", "contract", "arcp"}, _nrt=False)


@bits.inlined
def _credit(column: Floats, members: Bits, amount: float) -> None:
    while some(members):
        column[first(members)] += amount
        members = rest(members)


@bits.inlined
def _add(target: Floats, scale: float, source: Floats, upper: Floats, lower: Floats) -> None:
    for i in range(len(target)):
        target[i] += scale * source[i] * upper[i] * lower[i]


@_vectorised
def _rise(
    links: Links,
    states: Ints,
    b: int,
    sizes: Any,
    starts: Ints,
    chance: Floats,
    flipped: Bits,
    ways: Floats,
    back: Floats,
    table: Floats,
    column: Floats,
    flow: Floats,
) -> None:
    """Give each state that holds `b` the distribution of its rank there.

    A state that `b` has just been parted from is told how many of its members stand above `b`.
    """
    sets, moves, placed, _, children, child = links
    k, me, alone = len(column), only(b, flipped), ways[0, :1]
    for state in states:
        if not has(sets, state, b):
            continue
        members, m = load(sets, state, me), sizes[state] - 1
        bottom = state > 0 and some(members & flipped)
        others = starts[state] + (not bottom)  # Where the ranks among the m others begin.
        for move in range(moves[state], moves[state + 1]):
            c, mass = placed[move], flow[move]
            if c == b:
                table[starts[state] + m * bottom] += chance[move]
                if bottom:
                    _credit(column, members ^ me, mass)
                continue
            if c >= 0 and not bottom:
                column[c] += mass
            free, home = members ^ only(c, me) if c >= 0 else members, 0
            for link in range(children[move], children[move + 1]):
                free ^= load(sets, child[link], me)
                home = child[link] if has(sets, child[link], b) else home
            d = sizes[home] if home else 1
            mine = table[starts[home] : starts[home] + d] if home else alone
            # In each sum, t things from outside the home of b stand above it.
            for t in range(m - d + 1):
                scale, target = chance[move] / ways[m - d, d], table[others + t : others + t + d]
                _add(target, scale, mine, ways[t], back[m - d - t, k - d + 1 :])
            if some(free & ~me):
                slots = 0.0
                for r in range(d):
                    slots += mine[r] * (r + 1)
                _credit(column, free & ~me, mass * slots / (d + 1))
            for link in range(children[move], children[move + 1]):
                e = sizes[child[link]]
                for t in range(e + 1 if child[link] != home else 0):
                    total, upper, lower = 0.0, ways[t], back[e - t, k - d + 1 :]
                    for r in range(d):
                        total += mine[r] * upper[r] * lower[r]
                    table[starts[child[link]] + t] += mass * total / ways[e, d]


@_vectorised
def _descend(
    links: Links,
    states: Ints,
    b: int,
    sizes: Any,
    starts: Ints,
    chance: Floats,
    flipped: Bits,
    ways: Floats,
    back: Floats,
    table: Floats,
    column: Floats,
) -> None:
    """Pass down, through the states without `b`, how many of their members stand above it."""
    sets, moves, placed, _, children, child = links
    k = len(column)
    for state in states:
        if has(sets, state, b):
            continue
        members, m = load(sets, state, flipped), sizes[state] - 1
        row = table[starts[state] : starts[state + 1]]
        # Take out the constraint that is placed, which stands above b with probability `over`.
        if some(members & flipped):
            over, row = row[m + 1], row[: m + 1]
            row[m] += over
        else:
            over = 0.0
            for j in range(1, m + 2):
                over += row[j]
            row[1] += row[0]
            row = row[1:]
        others = 0.0
        for j in range(1, m + 1):
            others += row[j] * j / m
        for move in range(moves[state], moves[state + 1]):
            column[placed[move]] += chance[move] * over
            free = members ^ only(placed[move], members)
            for link in range(children[move], children[move + 1]):
                below, d = child[link], sizes[child[link]]
                free ^= load(sets, below, members)
                scale, target = (
                    chance[move] / ways[m - d, d],
                    table[starts[below] : starts[below + 1]],
                )
                for t in range(m - d + 1):
                    _add(target, scale, row[t:], ways[t], back[m - d - t, k - d :])
            _credit(column, free, chance[move] * others)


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


@bits.kernel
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


@bits.kernel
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


@bits.kernel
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
