"""Riggle's recursion, with each remainder split into parts that share no ERC.

An ERC is open until one of its W's is placed, and all its constraints then lie in one part. A
part's set of constraints therefore fixes its open ERCs, and is the whole state.
"""

from typing import Any

import numpy as np

from bayesot.ranking import bits
from bayesot.ranking.basis import Basis
from bayesot.ranking.bits import Bits, Words, first, load, only, rest, size, some, store
from bayesot.ranking.graph import Builder, Graph, Indices, Links, may_go_on, twin_sets
from bayesot.tableaux import Ints

_PROBES = 24


def split(basis: Basis, worth: Any, max_states: int) -> Graph:
    """Record the recursion for a prior under which parts are independent: one without pairs."""
    k, empty = basis.k, bits.empty(basis.k)
    wins, losses = basis.wins.copy(), bits.pack(basis.loser[:, None] == np.arange(k))
    flipped = np.zeros(k, bool)
    if (worth == worth[0]).all():
        _orient(wins, losses, flipped, empty)
    rows = _merge(wins, losses, empty)
    twins = basis.twins(worth.tolist())
    builder = Builder(k, len(empty), max_states)
    builder.links.sets[0] = bits.pack(np.ones((1, k), bool))
    links = builder.run(_expand, wins[:rows], losses[:rows], twin_sets(twins), empty)
    return Graph(k, links, twins, flipped, np.full(k, -1), np.zeros((len(links.sets), 2), np.int16))


@bits.kernel
def _merge(wins: Words, losses: Words, empty: Bits) -> int:
    """Join the ERCs that have the same W's, and return how many are left."""
    n = 0
    for row in range(len(wins)):
        above, below = load(wins, row, empty), load(losses, row, empty)
        target = 0
        while target < n and some(load(wins, target, empty) ^ above):
            target += 1
        if target == n:
            store(wins, n, above)
            n += 1
        else:
            below |= load(losses, target, empty)
        store(losses, target, below)
    return n


@bits.inlined
def _open(wins: Words, losses: Words, state: Bits, spans: Words) -> tuple[int, Bits]:
    """List the constraints of each open ERC. Return their number, and who may go on top."""
    n, top = 0, state
    for row in range(len(wins)):
        above, below = load(wins, row, state), load(losses, row, state)
        live = not some(above & ~state)
        store(spans, n, above | below)
        n += live
        top &= ~below if live else state
    return n, top


@bits.inlined
def _part(spans: Words, n: int, bound: Bits) -> Bits:
    """Return one connected part of `bound`, a union of spans."""
    part = only(first(bound), bound)
    while True:
        before = part
        # The spans are in ranking order, so a scan each way follows a long chain to both ends.
        for row in range(n):
            span = load(spans, row, bound)
            part |= span if some(span & part) else before
        if not some(part ^ before) or not some(part ^ bound):
            return part
        for row in range(n - 1, -1, -1):
            span = load(spans, row, bound)
            part |= span if some(span & part) else before
        if not some(part ^ bound):
            return part


@bits.kernel
def _effort(wins: Words, losses: Words, start: Bits) -> float:
    """Guess the relative number of states, from the choices met along random rankings."""
    spans = np.empty((len(wins) + 1, len(start)), np.uint64)
    effort, noise = 0.0, np.uint64(1)
    for _ in range(min(_PROBES, 1 + 4000 // size(start))):
        state = start
        while some(state):
            top = _open(wins, losses, state, spans)[1]
            effort += 2.0 ** size(top)
            noise = bits.mix(noise, np.uint64(1))
            for _ in range(noise % np.uint64(size(top))):
                top = rest(top)
            n = _open(wins, losses, state ^ only(first(top), state), spans)[0]
            bound = state = state ^ state
            for row in range(n):
                bound |= load(spans, row, state)
            while some(bound):
                part = _part(spans, n, bound)
                bound ^= part
                state = part if size(part) > size(state) else state
    return effort


@bits.kernel
def _orient(wins: Words, losses: Words, flipped: Any, empty: Bits) -> None:
    """Turn parts upside down where that looks cheaper, as it can be many times over.

    Only a partial order, with one W in each ERC, can be turned.
    """
    spans = np.empty_like(wins)
    bound = disjunctive = empty
    for row in range(len(wins)):
        above = load(wins, row, empty)
        store(spans, row, above | load(losses, row, empty))
        bound |= load(spans, row, empty)
        disjunctive |= rest(above)
    while some(bound):
        part = _part(spans, len(spans), bound)
        bound ^= part
        if some(part & disjunctive) or _effort(wins, losses, part) <= _effort(losses, wins, part):
            continue
        for row in range(len(wins)):
            above = load(wins, row, empty)
            if some(above & part):
                store(wins, row, load(losses, row, empty))
                store(losses, row, above)
        while some(part):
            flipped[first(part)] = True
            part = rest(part)


@bits.inlined
def _home(table: Indices, state: Bits) -> int:
    digest = np.uint64(0)
    for word in state:
        digest = bits.mix(digest, word)
    return bits.slot(digest, len(table))


@bits.inlined
def _find(sets: Words, table: Indices, state: Bits) -> int:
    """Do what `slot_of` does, for a set that is in registers."""
    slot = _home(table, state)
    while table[slot] and some(load(sets, table[slot], state) ^ state):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@bits.kernel
def _expand(
    links: Links,
    table: Indices,
    used: Ints,
    room: Ints,
    until: int,
    _notes: Indices,
    _noted: Indices,
    wins: Words,
    losses: Words,
    twins: Words,
    empty: Bits,
) -> None:
    sets, moves, placed, ways, children, child = links
    spans = np.empty((len(wins) + 1, len(empty)), np.uint64)
    left, bounds = np.empty_like(spans), np.empty((len(twins), len(empty)), np.uint64)
    known = np.empty(len(twins), np.int32)
    while may_go_on(used, room, until):
        index, states, move, link = used[0], used[1], used[2], used[3]
        n, top = _open(wins, losses, load(sets, index, empty), spans)
        choices = 0
        while some(top):
            c = first(top) if index else -1
            alike = load(twins, c, empty) & top if index else top
            placed[move + choices], ways[move + choices] = c, size(alike) if index else 1
            gone, bound = only(c, empty) if index else empty, empty
            # What goes on top is no open ERC's L, so it closes each ERC that it is in.
            for row in range(n):
                span = load(spans, row, empty)
                bound |= empty if some(span & gone) else span
            store(bounds, choices, bound)
            choices += 1
            top ^= alike
        # Most remainders are one part that has been met before, and need no splitting. A loop
        # without branches lets the memory look all of them up at once.
        for i in range(choices):
            known[i] = table[_home(table, load(bounds, i, empty))]
        for i in range(choices):
            same = not some(load(sets, known[i], empty) ^ load(bounds, i, empty))
            known[i] *= same
        for i in range(choices):
            bound = load(bounds, i, empty)
            met = known[i] or table[_find(sets, table, bound)]
            if met:
                child[link] = met
                link += 1
            else:
                m, gone = 0, only(placed[move], empty) if index else empty
                for row in range(n):
                    span = load(spans, row, empty)
                    store(left, m, span)
                    m += not some(span & gone)
                while some(bound):
                    part = _part(left, m, bound)
                    bound ^= part
                    slot = _find(sets, table, part)
                    if not table[slot]:
                        table[slot] = states
                        store(sets, states, part)
                        states += 1
                    child[link] = table[slot]
                    link += 1
            move += 1
            children[move] = link
        moves[index + 1] = move
        used[0], used[1], used[2], used[3] = index + 1, states, move, link
