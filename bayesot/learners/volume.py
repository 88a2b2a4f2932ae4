"""Run Riggle's r-volume learner, whose state is the set of rankings that still fit."""

import math
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesot.learners.descriptions import RVL
from bayesot.learners.tokens import Source
from bayesot.ranking import InconsistentError, Rankings, ercs
from bayesot.tableaux import Floats, Ints, Tableaux

# Probabilities closer than this are tied, whatever rounding has done to them.
_TIE = 1e-9


class Volume:
    """RVL, laid out for some tableaux."""

    def __init__(self, learner: RVL, data: Tableaux) -> None:
        self.data = data
        self.start = Rankings(data.constraints, learner.prior)

    def run(self, source: Source, run: int, marks: Ints) -> dict[str, Any]:
        """Learn once. Return the state after each of `marks` trials, and the verdict on the end."""
        first_seen, rng = self._first_seen(source, run), source.generator(run)
        k = len(self.data.constraints)
        kept, errors = np.empty((len(marks), k + 3)), np.zeros(len(marks), np.int64)
        filled, before = 0, self.start
        for trial, token, after in self._changes(first_seen):
            due = int(marks.searchsorted(trial))
            if due > filled:
                kept[filled:due], filled = _summary(before), due
            # What most of the remaining rankings choose is the choice, with no need to ask more.
            if after.log_mass - before.log_mass < math.log(0.5) + _TIE:
                right, choices = self._choices(before, token)
                errors[due:] += rng.choice(choices) != right
            before = after
        kept[filled:] = _summary(before)
        unseen = np.flatnonzero(np.isnan(first_seen) & (source.counts(run) > 0))
        return {
            "value": kept[:, :k],
            "errors": errors,
            "converged": all(self._certain(before, token) for token in unseen.tolist()),
            "drifting": False,
            **dict(zip(("volume", "log_volume", "log_mass"), kept[:, k:].T, strict=True)),
            "first_seen": first_seen,
        }

    def first_wins(self, source: Source, run: int, targets: Ints) -> Floats:
        """Replay a run, and return the trial after which each target is first the sole choice."""
        found = np.full(len(targets), np.nan)
        changes = self._changes(self._first_seen(source, run))
        state: tuple[int, int, Rankings] | None = (0, 0, self.start)
        while state and np.isnan(found).any():
            for i in np.flatnonzero(np.isnan(found)):
                right, choices = self._choices(state[2], targets[i])
                if choices.tolist() == [right]:
                    found[i] = state[0]
            state = next(changes, None)
        return found

    def after(self, tokens: Ints) -> Rankings:
        """Return the rankings that fit some tokens."""
        if not len(tokens):
            return self.start
        return self.start.given(np.concatenate([self._ercs(token) for token in tokens]))

    def _first_seen(self, source: Source, run: int) -> Floats:
        first, seen = np.full(self.data.n_candidates, np.nan), 0
        missing = np.count_nonzero(source.counts(run))
        for block in source.blocks(run):
            new = np.flatnonzero(np.isnan(first[block]))
            tokens, at = np.unique(block[new], return_index=True)
            first[tokens] = seen + 1 + new[at]
            seen, missing = seen + len(block), missing - len(tokens)
            if not missing:
                break
        return first

    def _changes(self, first_seen: Floats) -> Iterator[tuple[int, int, Rankings]]:
        """Yield each trial that removes rankings, its token, and the rankings that are left."""
        before = self.start
        for token in np.argsort(first_seen)[: np.isfinite(first_seen).sum()].tolist():
            try:
                after = before.given(self._ercs(token))
            except InconsistentError:
                raise InconsistentError(
                    f"{self.data.describe(token)} wins under none of the rankings that remain at "
                    f"trial {first_seen[token]:.0f}. RVL needs data that one ranking fits. For "
                    "noisy or variable data, use OT with a slip, or the GLA."
                ) from None
            if after is not before:
                yield int(first_seen[token]), token, after
            before = after

    def _rows(self, token: int) -> slice:
        return slice(*self.data.offsets[self.data.tableau[token] :][:2])

    def _ercs(self, token: int) -> ercs.ERCs:
        return ercs.compare(self.data.violations[token], self.data.violations[self._rows(token)])

    def _certain(self, rankings: Rankings, token: int) -> bool:
        try:
            return rankings.given(self._ercs(token)) is rankings
        except InconsistentError:
            return False

    def _choices(self, rankings: Rankings, token: int) -> tuple[int, Ints]:
        """Number the distinct rows of a token's tableau, and return its own and the likeliest."""
        rows = self._rows(token)
        distinct, number = np.unique(self.data.violations[rows], axis=0, return_inverse=True)
        chances = rankings.chances(distinct)
        return number[token - rows.start], np.flatnonzero(chances >= chances.max() - _TIE)


def _summary(rankings: Rankings) -> list[float]:
    volume = rankings.volume
    rounded = math.inf if volume > sys.float_info.max else float(volume)
    return [*rankings.dominance.sum(axis=1), rounded, math.log(volume), rankings.log_mass]
