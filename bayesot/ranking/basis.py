"""The smallest set of ERCs that says the same as a given one."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from bayesot.ranking import bits
from bayesot.ranking.bits import Bits, Words, first, load, only, rest, some, store
from bayesot.ranking.ercs import ERCs, Mask
from bayesot.slices import slices
from bayesot.tableaux import Ints, factorize


@dataclass(frozen=True, eq=False)
class Basis:
    """Consistent ERCs with one L each, none entailed by the others and none with a needless W.

    Equivalent sets of ERCs have the same basis. Rows are sorted so that each can be satisfied
    once those before it are.
    """

    k: int
    wins: Words
    loser: Ints

    @classmethod
    def free(cls, k: int) -> "Basis":
        """Return the basis that every ranking satisfies."""
        return cls(k, np.zeros((0, bits.width(k)), np.uint64), np.zeros(0, np.int64))

    def given(self, ercs: ERCs) -> "Basis | None":
        """Add ERCs. Return this basis if they are entailed, and None if no ranking is left."""
        row, loser = np.nonzero(ercs < 0)
        wins, empty = bits.pack(ercs > 0)[row], bits.empty(self.k)
        order = np.argsort(np.bitwise_count(wins).sum(axis=1), kind="stable")
        wins, loser = np.concatenate([self.wins, wins[order]]), np.append(self.loser, loser[order])
        kept = known = len(self.loser)
        for start, stop in slices(len(order)):
            kept = _absorb(wins, loser, kept, known + start, known + stop, empty)
        if kept == known:
            return self
        wins, loser = wins[:kept], loser[:kept]
        depth = _depths(wins, loser, self.k, empty)
        if (depth < 0).any():
            return None
        order = np.lexsort((loser, depth[loser]))
        wins, loser = wins[order], loser[order]
        for prune in (False, True):
            for start, stop in slices(kept, 16):
                _tighten(wins, loser, start, stop, prune, empty)
        order = np.lexsort((*wins.T, loser, depth[loser]))
        order = order[wins[order].any(axis=1)]
        return Basis(self.k, wins[order], loser[order])

    @property
    def ercs(self) -> ERCs:
        """The basis as an array of ERCs, with rows that have the same W's joined."""
        _, group = factorize(map(np.ndarray.tobytes, self.wins))
        heads = np.unique(group, return_index=True)[1]
        ercs = bits.unpack(self.wins[heads], self.k).astype(np.int8)
        ercs[group, self.loser] = -1
        return ercs

    def certain(self) -> Mask:
        """Return (above, below): whether every ranking has the one above the other."""
        alone = np.eye(self.k, dtype=bool)
        waits = [_depths(self.wins, self.loser, self.k, tuple(a)) < 0 for a in bits.pack(alone)]
        return np.array(waits) & ~alone

    @property
    def key(self) -> Hashable:
        """A value that equal bases share."""
        return self.k, self.wins.tobytes(), self.loser.tobytes()

    def twins(self, kinds: Sequence[Hashable]) -> Ints:
        """Label each constraint with the first of its kind that it can swap with, unnoticed."""
        over: list[list[tuple[int, int]]] = [[] for _ in range(self.k)]
        under: list[set[int]] = [set() for _ in range(self.k)]
        rows = [int.from_bytes(row.tobytes(), "little") for row in self.wins]
        losers = self.loser.tolist()
        for wins, loser in zip(rows, losers, strict=True):
            under[loser].add(wins)
        for row, c in np.argwhere(bits.unpack(self.wins, self.k)).tolist():
            over[c].append((rows[row], losers[row]))
        # Twins either stand together as W's, or each stands where the other might.
        classes = defaultdict(list)
        for c, kind in enumerate(kinds):
            apart = frozenset((wins ^ 1 << c, loser) for wins, loser in over[c])
            for way, roles in enumerate((frozenset(over[c]), apart)):
                classes[way, kind, roles, frozenset(under[c])].append(c)
        label = np.arange(self.k)
        for members in classes.values():
            if len(members) > 1:
                label[members] = members[0]
        return label


@bits.kernel
def _entailed(wins: Words, loser: Ints, n: int, skip: int, above: Bits, below: int) -> bool:
    """Say whether the first `n` rows, less `skip`, put one of `above` over `below`."""
    placed = above ^ above
    while True:
        blocked = above
        for row in range(n):
            needed = load(wins, row, above)
            if not some(needed & placed) and loser[row] >= 0 and row != skip:
                blocked |= only(loser[row], above)
        if not some(blocked & only(below, above)):
            return False
        if not some(~blocked & ~placed):
            return True
        placed = ~blocked


@bits.kernel
def _absorb(wins: Words, loser: Ints, kept: int, start: int, stop: int, empty: Bits) -> int:
    for row in range(start, stop):
        above = load(wins, row, empty)
        if not _entailed(wins, loser, kept, np.int64(-1), above, loser[row]):
            store(wins, kept, above)
            loser[kept] = loser[row]
            kept += 1
    return kept


@bits.kernel
def _depths(wins: Words, loser: Ints, k: int, barred: Bits) -> Ints:
    """Return each constraint's stratum under RCD, or -1 if it must wait for one of `barred`.

    With nothing barred, -1 shows that the ERCs are inconsistent.
    """
    depth = np.full(k, -1)
    placed = empty = barred ^ barred
    for stratum in range(k):
        blocked = barred
        for row in range(len(loser)):
            if not some(load(wins, row, empty) & placed):
                blocked |= only(loser[row], empty)
        new = ~blocked & ~placed
        if not some(new):
            break
        placed |= new
        while some(new) and first(new) < k:
            depth[first(new)] = stratum
            new = rest(new)
    return depth


@bits.kernel
def _tighten(wins: Words, loser: Ints, start: int, stop: int, prune: bool, empty: Bits) -> None:
    """Drop needless W's, or if `prune`, blank the rows that the others entail."""
    for row in range(start, stop):
        above = todo = load(wins, row, empty)
        if prune:
            if _entailed(wins, loser, len(loser), row, above, loser[row]):
                above, loser[row] = empty, -1
        else:
            while some(todo) and some(rest(above)):
                fewer = above ^ only(first(todo), empty)
                if _entailed(wins, loser, len(loser), np.int64(-1), fewer, loser[row]):
                    above = fewer
                todo = rest(todo)
        store(wins, row, above)
