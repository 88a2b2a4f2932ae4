"""The recursion over rankings, recorded once so that every question can be put to it.

A state is a set of unplaced constraints. A move places one of them on top and leads to child
states, which are ranked independently and interleaved. Constraints that a move leaves in no child
are *free*: nothing more depends on them. State 0 has one move, which places nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesot.errors import LimitError, ModelError
from bayesot.ranking import bits
from bayesot.ranking.bits import Words, has
from bayesot.slices import next_step, slices
from bayesot.tableaux import Floats, Ints

MAX_STATES = 2_000_000
_PRIMES_AT_ONCE = 8

Indices = NDArray[np.int32]


class Links(NamedTuple):
    """States and their moves, as compiled code takes them.

    State ``s`` has moves ``moves[s]:moves[s + 1]``. Move ``m`` places constraint ``placed[m]``, or
    one of ``ways[m]`` that are alike, and leads to ``child[children[m]:children[m + 1]]``.
    """

    sets: Words
    moves: Indices
    placed: NDArray[np.int16]
    ways: NDArray[np.int16]
    children: Indices
    child: Indices


@dataclass(frozen=True, eq=False)
class Graph:
    """A finished recursion.

    Attributes
    ----------
    k : int
        The number of constraints.
    links : Links
    twins : array (constraint,)
        Constraints with the same label can swap in any ranking. Only one order of them is recorded.
    flipped : array (constraint,)
        Whether states with this constraint are ranked from the bottom.
    pool : array (constraint,)
        Under a biased prior a free constraint still matters, but only by its class. It joins pool
        0 or 1, and a move that places ``k + pool`` draws from there. -1 marks no pool.
    pooled : array (state, 2)
        The size of each pool.
    """

    k: int
    links: Links
    twins: Ints
    flipped: NDArray[np.bool_]
    pool: Ints
    pooled: NDArray[np.int16]

    @cached_property
    def sizes(self) -> NDArray[np.int16]:
        """The unplaced constraints in each state, counting a dummy on top of state 0."""
        sizes = self.pooled[:, 0] + self.pooled[:, 1]
        for column in self.links.sets.T:
            sizes += np.bitwise_count(column)
        sizes[0] += 1
        return sizes

    @cached_property
    def order(self) -> Ints:
        """The states, each before its children."""
        return np.argsort(-self.sizes, kind="stable")

    def sweep(self, kernel: Callable[..., None], *args: Any, upward: bool = False) -> None:
        """Call ``kernel(links, states, *args)`` on all states, parents first unless `upward`."""
        order = self.order[::-1].copy() if upward else self.order
        for start, stop in slices(len(order), 4096):
            kernel(self.links, order[start:stop], *args)

    def factors(self, worth: Floats, tilt: Floats) -> Floats:
        """Return the log prior factor of each move; see `bayesot.priors.rankings`."""
        members = np.array([np.argmax(self.pool == g) for g in (0, 1)])
        factor = np.zeros(len(self.links.placed))
        self.sweep(_factors, self.pooled, members, worth, tilt, tilt.any(axis=1), factor)
        return factor

    def total(self, weight: Floats) -> Floats:
        """Return for each state the log of the sum, over its rankings, of exp(their `weight`)."""
        value = np.zeros(len(self.links.sets))
        self.sweep(_total, weight, value, np.empty(self.k + 2), upward=True)
        return value

    def flows(self, weight: Floats) -> tuple[Floats, Floats]:
        """Return the probability of each move given its state, and its probability outright."""
        chance, flow = np.empty_like(weight), np.empty_like(weight)
        reached = np.zeros(len(self.links.sets))
        reached[0] = 1
        self.sweep(_flows, weight, self.total(weight), reached, chance, flow)
        return chance, flow

    def count(self) -> int:
        """Return the exact number of rankings, for a graph without pools.

        The share of all rankings is a sum of products of 1 / size. It is found modulo enough
        primes, and the count follows by the Chinese remainder theorem.
        """
        roots = self.links.child[: self.links.children[1]]
        scale = math.prod(math.factorial(n) for n in self.sizes[roots].tolist())
        share = np.empty((len(self.links.sets), _PRIMES_AT_ONCE), np.uint32)
        count, modulus, batch = 0, 1, 0
        while modulus <= scale:
            moduli, inverses = _moduli(batch, self.k)
            self.sweep(_share, self.sizes, moduli, inverses, share, upward=True)
            for p, residue in zip(moduli[0].tolist(), share[0].tolist(), strict=True):
                residue *= pow(2**32, -1, p)
                count += modulus * ((residue * scale - count) * pow(modulus, -1, p) % p)
                modulus *= p
            batch += 1
        return count * (math.factorial(self.k) // scale)


class Builder:
    """The growing arrays of a graph, and the budget that they must stay within.

    A compiled `expand` works through the states in the order in which they were found. `used`
    holds the states expanded, and then the states, moves, children and notes recorded.
    """

    def __init__(
        self, k: int, words: int, max_states: int, effort: float = 1, notes_per_move: int = 0
    ) -> None:
        self.max_states = max_states
        # A state with many words, moves or notes counts as several, which bounds time and memory.
        self.cost = np.array([max(1, words / 16), effort / 12, 1 / 16, 1 / 32])
        # The most that expanding one state can add.
        self.margin = (k + 3) * np.array([k // 2 + 1, 1, k // 2 + 1, notes_per_move])
        self.used = np.array([0, 1, 0, 0, 0])
        self.table = np.zeros(4, np.int32)
        self.notes, self.noted = np.zeros(1, np.int32), np.zeros(1, np.int32)
        short, index = np.zeros(1, np.int16), np.zeros(1, np.int32)
        self.links = Links(np.zeros((1, words), np.uint64), index, short, short, index, index)

    def run(self, expand: Callable[..., None], *args: Any) -> Links:
        """Call ``expand(links, table, used, room, until, notes, noted, *args)`` to the end."""
        step = 256
        while self.used[0] < self.used[1]:
            self._make_room()
            start, began = int(self.used[0]), perf_counter()
            where = self.links, self.table, self.used, self.room, start + step
            expand(*where, self.notes, self.noted, *args)
            step = next_step(self.used[0] - start, began)
            if (self.used[1:] * self.cost).max() > self.max_states:
                raise LimitError(
                    f"The exact answer needs more than {self.max_states:,} states. Raise "
                    "max_states, or take the estimate that OT(data).fit() falls back on."
                )
        _, states, moves, children, notes = self.used
        self.notes, self.noted = self.notes[:notes], self.noted[: moves + 1]
        lengths = states, states + 1, moves, moves, moves + 1, children
        arrays: tuple[Any, ...] = self.links
        return Links(*(array[:n] for array, n in zip(arrays, lengths, strict=True)))

    def _make_room(self) -> None:
        states, moves, children, notes = (self.used[1:] + self.margin + 64).tolist()
        lengths = states, states, moves, moves, moves, children
        self.links = Links(*map(_grown, self.links, lengths))
        self.notes = _grown(self.notes, notes)
        self.noted = _grown(self.noted, moves if self.margin[3] else 1)
        if len(self.table) < 2 * states:
            self.table = np.zeros(1 << (4 * states).bit_length(), np.int32)
            _reindex(self.links.sets, self.used[1], self.table)
        most = min(len(self.links.sets), len(self.table) // 2)
        sizes = most, len(self.links.placed), len(self.links.child), len(self.notes)
        self.room = np.array(sizes) - self.margin - 2


def _grown(array: Any, n: int) -> Any:
    if len(array) >= n:
        return array
    larger = np.empty((4 * n, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def check_budget(max_states: int) -> None:
    """Refuse a budget that is no count, or whose moves would overflow their indices."""
    if not isinstance(max_states, int | np.integer) or not 1 <= max_states <= 50_000_000:
        raise ModelError(f"max_states is a whole number from 1 to 50,000,000, not {max_states!r}.")


def twin_sets(twins: Ints) -> Words:
    """Return for each constraint the set of its twins, itself among them."""
    return bits.pack(twins[:, None] == twins)


@bits.inlined
def may_go_on(used: Ints, room: Ints, until: int) -> bool:
    """Say whether there is a state to expand, and room to do so."""
    fits = used[1] <= room[0] and used[2] <= room[1] and used[3] <= room[2] and used[4] <= room[3]
    return fits and used[0] < min(until, used[1])


@bits.inlined
def slot_of(sets: Words, row: int, table: Indices) -> int:
    """Return the slot of `table` that holds a state equal to `row`, or else an empty one."""
    digest = np.uint64(0)
    for word in range(sets.shape[1]):
        digest = bits.mix(digest, sets[row, word])
    slot = bits.slot(digest, len(table))
    while table[slot]:
        word = 0
        while word < sets.shape[1] and sets[table[slot], word] == sets[row, word]:
            word += 1
        if word == sets.shape[1]:
            break
        slot = (slot + 1) & (len(table) - 1)
    return slot


@bits.kernel
def _reindex(sets: Words, n: int, table: Indices) -> None:
    for row in range(1, n):
        table[slot_of(sets, row, table)] = row


@cache
def _moduli(batch: int, k: int) -> tuple[Words, Words]:
    """Return a batch of primes below 2**30, and 2**64 / n modulo each, for n up to k.

    Below each prime p stand -1 / p modulo 2**32, and 1 in Montgomery's form.
    """
    top = 2**30 - 1 if batch == 0 else int(_moduli(batch - 1, k)[0][0, -1]) - 2
    divisors, primes = np.arange(3, 2**15, 2), list[int]()
    while len(primes) < _PRIMES_AT_ONCE:
        if (top % divisors).all():
            primes.append(top)
        top -= 2
    constants = [primes, [pow(-p, -1, 2**32) for p in primes], [2**32 % p for p in primes]]
    inverses = [[2**64 * pow(max(n, 1), -1, p) % p for p in primes] for n in range(k + 1)]
    return np.array(constants, np.uint64), np.array(inverses, np.uint64)


@bits.inlined
def _reduce(x: np.uint64, moduli: Words, j: int) -> np.uint64:
    """Montgomery's reduction: x / 2**32 modulo a prime, as a number below twice that prime."""
    return (x + np.uint32(x * moduli[1, j]) * moduli[0, j]) >> np.uint64(32)


@bits.kernel
def _share(
    links: Links, states: Ints, sizes: Any, moduli: Words, inverses: Words, share: Any
) -> None:
    """Give each state the share of its rankings that fit, times 2**32, modulo each prime."""
    _, moves, _, ways, children, child = links
    total, term = np.empty(_PRIMES_AT_ONCE, np.uint64), np.empty(_PRIMES_AT_ONCE, np.uint64)
    for state in states:
        for j in range(_PRIMES_AT_ONCE):
            total[j] = 0
        for move in range(moves[state], moves[state + 1]):
            start, stop, times = children[move], children[move + 1], np.uint64(ways[move])
            if stop == start + 1:
                below = np.uint64(child[start])
                for j in range(_PRIMES_AT_ONCE):
                    total[j] += times * share[below, j]
                continue
            for j in range(_PRIMES_AT_ONCE):
                term[j] = moduli[2, j]
            for link in range(start, stop):
                below = np.uint64(child[link])
                for j in range(_PRIMES_AT_ONCE):
                    term[j] = _reduce(term[j] * share[below, j], moduli, j)
            for j in range(_PRIMES_AT_ONCE):
                total[j] += times * term[j]
        size = sizes[state] if state else 1
        for j in range(_PRIMES_AT_ONCE):
            share[state, j] = _reduce(_reduce(total[j], moduli, j) * inverses[size, j], moduli, j)


@bits.kernel
def _factors(
    links: Links,
    states: Ints,
    pooled: Any,
    members: Ints,
    worth: Floats,
    tilt: Floats,
    tilted: Any,
    factor: Floats,
) -> None:
    sets, moves, placed, ways, _, _ = links
    k = len(worth)
    unplaced = np.empty(k)
    for state in states:
        if not state:
            continue
        total = 0.0
        for c in range(k):
            unplaced[c] = has(sets, state, c)
        for g in range(2):
            unplaced[members[g]] += pooled[state, g]
        for c in range(k):
            total += unplaced[c] * worth[c]
        for move in range(moves[state], moves[state + 1]):
            c = placed[move] if placed[move] < k else members[placed[move] - k]
            value = math.log(ways[move] * worth[c] / total)
            if tilted[c]:
                for other in range(k):
                    value += unplaced[other] * tilt[c, other]
            factor[move] = value


@bits.kernel
def _total(links: Links, states: Ints, weight: Floats, value: Floats, terms: Floats) -> None:
    _, moves, _, _, children, child = links
    for state in states:
        start, n = moves[state], moves[state + 1] - moves[state]
        top = -np.inf
        for i in range(n):
            term = weight[start + i]
            for link in range(children[start + i], children[start + i + 1]):
                term += value[child[link]]
            terms[i], top = term, max(top, term)
        if n:
            total = 0.0
            for i in range(n):
                total += math.exp(terms[i] - top)
            value[state] = top + math.log(total)


@bits.kernel
def _flows(
    links: Links,
    states: Ints,
    weight: Floats,
    value: Floats,
    reached: Floats,
    chance: Floats,
    flow: Floats,
) -> None:
    _, moves, _, _, children, child = links
    for state in states:
        total = 0.0
        for move in range(moves[state], moves[state + 1]):
            term = weight[move] - value[state]
            for link in range(children[move], children[move + 1]):
                term += value[child[link]]
            chance[move] = math.exp(term)
            total += chance[move]
        for move in range(moves[state], moves[state + 1]):
            chance[move] /= total  # Log-likelihoods in the millions leave rounding errors.
            flow[move] = reached[state] * chance[move]
            for link in range(children[move], children[move + 1]):
                reached[child[link]] += flow[move]
