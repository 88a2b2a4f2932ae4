"""Tableaux cut down to what a ranking decides: which contender wins each."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from bayesot.ranking import bits, ercs
from bayesot.ranking.bits import Bits, Words, first, load, rest, some
from bayesot.slices import slices
from bayesot.tableaux import Floats, Ints, Tableaux, factorize


@dataclass(frozen=True, eq=False)
class Contests:
    """The contenders of some tableaux: candidates that can win, with tied ones as one.

    Attributes
    ----------
    lengths : array (tableau,)
        The number of contenders in each tableau.
    violations : array (contender, constraint)
    ties, hits : array (contender,)
        The candidates that the contender stands for, and their tokens.
    rivals, tokens : array (contender,)
        All the candidates of its tableau, and their tokens.
    """

    lengths: Ints
    violations: Floats
    ties: Ints
    hits: Floats
    rivals: Ints
    tokens: Floats

    @classmethod
    def of(cls, data: Tableaux) -> "tuple[Contests, Ints]":
        """Return the contests, and each candidate's contender, which is -1 if it is bounded."""
        rows = np.flatnonzero(~ercs.bounded(data))
        profiles = map(np.ndarray.tobytes, data.violations[rows])
        _, codes = factorize(zip(data.tableau[rows].tolist(), profiles, strict=True))
        heads = rows[np.unique(codes, return_index=True)[1]]
        tableau = data.tableau[heads]
        contender = np.full(data.n_candidates, -1)
        contender[rows] = codes
        sums = np.bincount(codes), np.bincount(codes, data.counts[rows])
        wholes = data.sizes[tableau], data.totals[tableau]
        return cls(np.bincount(tableau), data.violations[heads], *sums, *wholes), contender

    @classmethod
    def none(cls, k: int) -> "Contests":
        """Return no tableaux at all."""
        whole, real = np.zeros(0, np.int64), np.zeros(0)
        return cls(whole, np.zeros((0, k)), whole, real, whole, real)

    def __len__(self) -> int:
        return len(self.ties)

    def __add__(self, other: "Contests") -> "Contests":
        names = [field.name for field in fields(self)]
        return Contests(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))

    def take(self, start: int, stop: int) -> "Contests":
        """Return a run of the tableaux."""
        rows = slice(self.offsets[start], self.offsets[stop])
        columns = (getattr(self, field.name)[rows] for field in fields(self)[1:])
        return Contests(self.lengths[start:stop], *columns)

    @cached_property
    def offsets(self) -> Ints:
        """Where each tableau's contenders begin and end."""
        return np.append(0, np.cumsum(self.lengths))

    @cached_property
    def tableau(self) -> Ints:
        """The tableau of each contender."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def levels(self) -> Ints:
        """(constraint, contender): how many lower violation counts its tableau has."""
        columns = self.violations.T
        order = np.lexsort((columns, np.broadcast_to(self.tableau, columns.shape)))
        ordered = np.take_along_axis(columns, order, axis=1)
        steps = np.cumsum(np.diff(ordered, axis=1, prepend=0) != 0, axis=1)
        levels = np.empty(columns.shape, np.int64)
        np.put_along_axis(levels, order, steps - steps[:, self.offsets[self.tableau]], axis=1)
        return levels

    @cached_property
    def sieves(self) -> tuple[Ints, Words, Bits]:
        """For `sift`: the contenders at each level of each (tableau, constraint), as sets."""
        k, most = len(self.levels), int(self.lengths.max(initial=1))
        depth = np.zeros((len(self.lengths), k), np.int64)
        np.maximum.at(depth, self.tableau, self.levels.T + 1)
        starts = np.append(0, np.cumsum(depth))
        place = (np.arange(len(self)) - self.offsets[self.tableau])[:, None]
        masks = np.zeros((starts[-1], bits.width(most)), np.uint64)
        rows = starts[:-1].reshape(depth.shape)[self.tableau] + self.levels.T
        np.bitwise_or.at(masks, (rows, place >> 6), np.uint64(1) << (place & 63).astype(np.uint64))
        return starts, masks, bits.empty(most)

    def winners(self, rankings: Ints) -> Ints:
        """Return the contender that wins each tableau under each ranking."""
        result = np.empty((len(rankings), len(self.lengths)), np.int64)
        for start, stop in slices(len(rankings), 16):
            _winners(rankings[start:stop], *self.sieves, result[start:stop])
        return result + self.offsets[:-1]

    def log_likelihood(self, slip: Any, winner: Any = slice(None)) -> Floats:
        """Return the log probability of a tableau's tokens, were each `winner` to win it."""
        stray, hits = slip / self.rivals[winner], self.hits[winner]
        misses = self.tokens[winner] - hits
        hit = np.log((1 - slip) / self.ties[winner] + stray)
        with np.errstate(divide="ignore"):
            return hits * hit + misses * np.log(np.where(misses > 0, stray, 1))


@bits.inlined
def sift(masks: Words, row: int, alive: Bits) -> Bits:
    """Return those of `alive` that a constraint keeps. Its levels begin at `row` of `masks`."""
    while not some(alive & load(masks, row, alive)):
        row += 1
    return alive & load(masks, row, alive)


@bits.inlined
def winner(starts: Ints, masks: Words, base: int, alive: Bits, order: Ints, i: int, n: int) -> int:
    """Return which of `alive` wins under ``order[i:n]``, in the tableau at ``starts[base]``."""
    while i < n and some(rest(alive)):
        alive = sift(masks, starts[base + order[i]], alive)
        i += 1
    return first(alive)


@bits.inlined
def everyone(starts: Ints, masks: Words, base: int, empty: Bits) -> Bits:
    """Return all the contenders of the tableau at ``starts[base]``."""
    alive = empty
    for row in range(starts[base], starts[base + 1]):
        alive |= load(masks, row, empty)
    return alive


@bits.kernel
def _winners(rankings: Ints, starts: Ints, masks: Words, empty: Bits, result: Ints) -> None:
    n, k = rankings.shape
    for draw in range(n):
        order = rankings[draw]
        for t in range(result.shape[1]):
            alive = everyone(starts, masks, t * k, empty)
            result[draw, t] = winner(starts, masks, t * k, alive, order, 0, k)
