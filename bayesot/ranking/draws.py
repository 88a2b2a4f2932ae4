"""Whole rankings from a recorded recursion: independent draws, and the most probable one."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesot.ranking import bits
from bayesot.ranking.bits import Bits, first, load, only, rest, some
from bayesot.ranking.graph import Graph, Links
from bayesot.slices import slices
from bayesot.tableaux import Floats, Ints


def draw(graph: Graph, weight: Floats, n: int, rng: np.random.Generator) -> Ints:
    """Return `n` independent rankings, each a row of constraints from the top.

    A graph may have split or dropped constraints only if the prior is flat.
    """
    chance, _ = graph.flows(weight)
    depth = np.empty((n, graph.k))
    tables = graph.links, graph.sizes, graph.flipped, graph.pool, chance
    for start, stop in slices(n):
        _draw(*tables, rng, depth[start:stop], bits.empty(graph.k))
    for label in np.flatnonzero(np.bincount(graph.twins) > 1):
        depth[:, graph.twins == label] = rng.permuted(depth[:, graph.twins == label], axis=1)
    return np.argsort(depth, axis=1)


@bits.kernel
def _draw(
    links: Links,
    sizes: Any,
    flipped: Any,
    pool: Ints,
    chance: Floats,
    rng: Any,
    depth: Floats,
    empty: Bits,
) -> None:
    """Give each constraint an exponential depth, which interleaves independent parts evenly."""
    sets, moves, placed, _, children, child = links
    k = len(pool)
    stack, floors = np.empty(k + 1, np.int64), np.empty(k + 1)
    waiting, counts = np.empty((2, k), np.int64), np.zeros(2, np.int64)
    for row in range(len(depth)):
        stack[0], floors[0], height = 0, 0.0, 1
        while height:
            height -= 1
            state, floor = stack[height], floors[height]
            move, u = moves[state], rng.random()
            while move + 1 < moves[state + 1] and u >= chance[move]:
                u -= chance[move]
                move += 1
            free = load(sets, state, empty)
            c: Any = np.int64(placed[move])
            if c >= k:
                g, i = c - k, int(rng.random() * counts[c - k])
                counts[g] -= 1
                c, waiting[g, i] = waiting[g, i], waiting[g, counts[g]]
            if c >= 0:
                floor -= np.log1p(-rng.random()) / sizes[state]
                depth[row, c] = floor
                free &= ~only(c, empty)
            for link in range(children[move], children[move + 1]):
                free ^= load(sets, child[link], empty)
                stack[height], floors[height] = child[link], floor
                height += 1
            while some(free):
                c, free = first(free), rest(free)
                if pool[c] < 0:
                    depth[row, c] = floor - np.log1p(-rng.random())
                else:
                    waiting[pool[c], counts[pool[c]]] = c
                    counts[pool[c]] += 1
        # A part that was ranked from the bottom takes the mirror image in the same distribution.
        for c in range(k):
            if flipped[c]:
                depth[row, c] = -np.log(-np.expm1(-depth[row, c]))


def most_probable(graph: Graph, weight: Callable[[int], Floats], log_priors: Floats) -> Ints:
    """Return the ranking with the largest sum over cases of exp(log prior + its moves' weights).

    ``weight(case)`` gives the log weight of each move. The graph must not be split. With one case
    the search walks straight to the answer; with several it is branch and bound.
    """
    links, n_cases = graph.links, len(log_priors)
    # What each move loses against the best from its state. Small numbers bear single precision.
    regret = np.empty((len(links.placed), n_cases), np.float32)
    bound = np.array(log_priors)
    for case in range(n_cases):
        value, loss = np.zeros(len(links.sets)), weight(case)
        graph.sweep(_regret, loss, value, upward=True)
        regret[:, case] = loss
        bound[case] += value[0]
    best, seen = -np.inf, set()
    path: tuple[int, ...] = ()
    stack: list[tuple[float, int, Floats, tuple[int, ...]]] = [(0, 0, bound - bound.max(), ())]
    while stack:
        hope, state, bound, moves = stack.pop()
        key = state, np.maximum(bound, -40).round(6).tobytes()
        if hope <= best + 1e-7 or key in seen:
            continue
        seen.add(key)
        if state < 0:
            best, path = hope, moves
            continue
        start, stop = links.moves[state : state + 2]
        bounds = bound + regret[start:stop]
        hopes = np.logaddexp.reduce(bounds, axis=1)
        for i in np.argsort(-hopes, kind="stable")[::-1]:
            link, end = links.children[start + i : start + i + 2]
            below = links.child[link] if link < end else -1
            stack.append((hopes[i], below, bounds[i], (*moves, start + i)))
    return _spell_out(graph, path)


def _spell_out(graph: Graph, path: tuple[int, ...]) -> Ints:
    """Turn moves into a ranking. Dropped constraints can stand anywhere later, and go last."""
    k, links = graph.k, graph.links
    unplaced, ranking = np.ones(k, bool), []
    for move in path[1:]:
        c = links.placed[move]
        if c >= k:
            state = np.searchsorted(links.moves, move, side="right") - 1
            named = bits.unpack(links.sets[state, None], k)[0]
            c = np.argmax(unplaced & ~named & (graph.pool == c - k))
        ranking.append(int(c))
        unplaced[c] = False
    return np.array(ranking + np.flatnonzero(unplaced).tolist())


@bits.kernel
def _regret(links: Links, states: Ints, weight: Floats, value: Floats) -> None:
    _, moves, _, _, children, child = links
    for state in states:
        value[state] = -np.inf
        for move in range(moves[state], moves[state + 1]):
            for link in range(children[move], children[move + 1]):
                weight[move] += value[child[link]]
            value[state] = max(value[state], weight[move])
        for move in range(moves[state], moves[state + 1]):
            weight[move] -= value[state]
