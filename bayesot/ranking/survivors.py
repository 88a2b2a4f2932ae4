"""The recursion for any prior and any likelihood, which follows the survivors of each tableau.

A state holds the unplaced constraints that still matter by name, the sizes of two pools of free
ones, and the surviving contenders of the undecided tableaux. Nothing is split.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesot.ranking import bits
from bayesot.ranking.basis import Basis
from bayesot.ranking.bits import Bits, Words, first, load, only, rest, size, some, store
from bayesot.ranking.contests import Contests
from bayesot.ranking.graph import Builder, Graph, Indices, Links, may_go_on, slot_of, twin_sets
from bayesot.slices import slices
from bayesot.tableaux import Floats, Ints


@dataclass(frozen=True, eq=False)
class Survey:
    """A graph whose move ``m`` decides tableaux for ``winners[decided[m]:decided[m + 1]]``.

    `survivors` holds each state's contenders, as bits.
    """

    graph: Graph
    winners: Indices
    decided: Indices
    survivors: Words

    def weights(self, scores: Floats) -> Floats:
        """Return for each move the sum of `scores` over the winners that it decides."""
        result = np.zeros(len(self.graph.links.placed))
        for start, stop in slices(len(result) if len(scores) else 0, 65_536):
            _gather(self.winners, self.decided[start : stop + 1], scores, result[start:stop])
        return result

    def wins(self, flow: Floats, n: int) -> Floats:
        """Return the probability that each of `n` contenders wins, from that of each move."""
        result = np.zeros(n)
        for start, stop in slices(len(flow), 65_536):
            _scatter(self.winners, self.decided[start : stop + 1], flow[start:stop], result)
        return result


def survey(
    basis: Basis,
    contests: Contests,
    kinds: Ints,
    max_states: int,
    *,
    drop: bool,
    keep: bool = False,
) -> Survey:
    """Record the recursion over the rankings that satisfy `basis`.

    Parameters
    ----------
    kinds : array (constraint,)
        Constraints with the same label are alike to the prior.
    drop : bool
        Whether free constraints can be forgotten, as under a prior without pairs.
    keep : bool
        Whether states remember the winners, so that each final state is a language.
    """
    k, n, empty = basis.k, len(contests), bits.empty(basis.k)
    pool = np.full(k, -1)
    for g, (kind, members) in enumerate(Counter(kinds.tolist()).most_common(2)):
        if members > 1 and not drop:
            pool[kinds == kind] = g
    fates = bits.pack(np.array([pool == 0, pool == 1, (pool < 0) & (not drop)]))
    levels = contests.levels
    twins = basis.twins(list(zip(kinds.tolist(), map(np.ndarray.tobytes, levels), strict=True)))
    digits = np.arange(int(levels.max(initial=1)).bit_length() or 1)
    planes = bits.pack((levels.T[:, None] >> digits[:, None] & 1 > 0).reshape(-1, k))
    words = len(empty) + 1 + -(-n // 64)
    builder = Builder(k, words, max_states, max(1, n / 24), len(contests.lengths))
    builder.links.sets[0] = 0
    builder.links.sets[0, : len(empty)] = bits.pack(np.ones((1, k), bool))
    tables = levels, planes, contests.tableau, basis.wins, basis.loser, twin_sets(twins), fates
    links = builder.run(_expand, *tables, keep, empty)
    sets, counts, survivors = np.split(links.sets, [len(empty), len(empty) + 1], axis=1)
    pooled = np.ascontiguousarray(counts.copy().view(np.int16)[:, :2])
    graph = Graph(k, links._replace(sets=sets.copy()), twins, np.zeros(k, bool), pool, pooled)
    return Survey(graph, builder.notes, builder.noted, survivors if keep else survivors[:0].copy())


@bits.kernel
def _expand(
    links: Links,
    table: Indices,
    used: Ints,
    room: Ints,
    until: int,
    winners: Indices,
    decided: Indices,
    levels: Ints,
    planes: Words,
    tableau: Ints,
    wins: Words,
    loser: Ints,
    twins: Words,
    fates: Words,
    keep: bool,
    empty: Bits,
) -> None:
    keys, moves, placed, ways, children, child = links
    (k, n), counts = levels.shape, len(empty)
    digits = len(planes) // max(n, 1)
    alive, ends = np.empty(n, np.int64), np.zeros(n + 1, np.int64)
    spans = np.empty((len(wins) + 1, counts), np.uint64)
    while may_go_on(used, room, until):
        index, states, move, link, note = used[0], used[1], used[2], used[3], used[4]
        state = top = load(keys[index], 0, empty)
        open_ = 0
        for row in range(len(wins)):
            if not some(load(wins, row, empty) & ~state):
                store(spans, open_, load(wins, row, empty) | only(loser[row], empty))
                top &= ~only(loser[row], empty)
                open_ += 1
        total = _survivors(keys, index, counts + 1, alive)
        groups = 0
        for i in range(total):
            if i + 1 == total or tableau[alive[i]] != tableau[alive[i + 1]]:
                groups += 1
                ends[groups] = i + 1

        turn = 0
        while True:
            gone, pools, c = empty, np.int64(keys[index, counts]), -1
            if not index:
                if move:
                    break
                placed[move], ways[move] = -1, 1
            elif some(top):
                c = first(top)
                gone, alike = only(c, empty), load(twins, c, empty) & top
                placed[move], ways[move] = c, size(alike)
                top ^= alike
            elif turn < 2:
                placed[move], ways[move] = k + turn, pools >> 16 * turn & 0xFFFF
                pools -= 1 << 16 * turn
                turn += 1
                if not ways[move]:
                    continue
            else:
                break

            # The child is drafted in the first unused row.
            for word in range(counts + 1, keys.shape[1]):
                keys[states, word] = 0
            active = empty
            for row in range(open_):
                if not some(load(spans, row, empty) & gone):
                    active |= load(spans, row, empty)
            for group in range(groups):
                least = n
                if c >= 0:
                    for i in range(ends[group], ends[group + 1]):
                        least = min(least, levels[c, alive[i]])
                head, left = 0, 0
                for i in range(ends[group], ends[group + 1]):
                    row = alive[i]
                    if c < 0 or levels[c, row] == least:
                        keys[states, counts + 1 + (row >> 6)] |= np.uint64(1) << np.uint64(row & 63)
                        head = head if left else row
                        for digit in range(digits if left else 0):
                            mine = load(planes, row * digits + digit, empty)
                            active |= mine ^ load(planes, head * digits + digit, empty)
                        left += 1
                if left == 1 and not keep:
                    keys[states, counts + 1 + (head >> 6)] ^= np.uint64(1) << np.uint64(head & 63)
                    winners[note] = head
                    note += 1
            free = (state ^ gone) & ~active
            named = active | free & load(fates, 2, empty)
            pools += size(free & load(fates, 0, empty)) + (size(free & load(fates, 1, empty)) << 16)
            if some(named) or pools or keep:
                store(keys[states], 0, named)
                keys[states, counts] = pools
                slot = slot_of(keys, states, table)
                if not table[slot]:
                    table[slot] = states
                    states += 1
                child[link] = table[slot]
                link += 1
            move += 1
            children[move] = link
            if n:
                decided[move] = note
        moves[index + 1] = move
        used[0], used[1], used[2], used[3], used[4] = index + 1, states, move, link, note


@bits.inlined
def _survivors(keys: Words, index: int, start: int, alive: Ints) -> int:
    """List a state's contenders, and return their number. State 0 has them all."""
    total = 0
    if not index:
        for total in range(len(alive)):
            alive[total] = total
        return len(alive)
    for word in range(start, keys.shape[1]):
        members = (keys[index, word],)
        while some(members):
            alive[total] = 64 * (word - start) + first(members)
            members = rest(members)
            total += 1
    return total


@bits.kernel
def _gather(winners: Indices, decided: Indices, scores: Floats, result: Any) -> None:
    for move in range(len(result)):
        for note in range(decided[move], decided[move + 1]):
            result[move] += scores[winners[note]]


@bits.kernel
def _scatter(winners: Indices, decided: Indices, flow: Floats, result: Any) -> None:
    for move in range(len(flow)):
        for note in range(decided[move], decided[move + 1]):
            result[winners[note]] += flow[move]
