"""The streams of tokens that learners see."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bayesot.errors import DataError, LimitError, ModelError, whole
from bayesot.tableaux import MAX_CELLS, Floats, Ints, Tableaux, checked

if TYPE_CHECKING:
    import xarray as xr

TRIALS = 400_000
RUNS = 10
BLOCK = 2**15


def stream(data: Tableaux, trials: int = TRIALS, runs: int = RUNS, seed: int | None = None) -> Ints:
    """Return the tokens that every learner sees under this seed.

    Tokens are drawn with replacement, in proportion to the counts. Asking for more trials or
    more runs extends the streams and changes none of them.

    Returns
    -------
    array of int (run, trial)
        Each token as the position of its candidate in `data`.
    """
    source = Source.of(data, trials, runs, seed)
    if source.trials * source.runs > MAX_CELLS:
        raise LimitError(f"A stream holds at most {MAX_CELLS:,} tokens. Ask for fewer.")
    tokens = np.empty((source.runs, source.trials), np.int64)
    for run, row in enumerate(tokens):
        np.concatenate(list(source.blocks(run)), out=row)
    return tokens


@dataclass(frozen=True)
class Source:
    """The tokens and the randomness of each run, which a seed and the run's number fix."""

    data: Tableaux
    trials: int
    runs: int
    seed: int
    given: dict[int, Ints] | None = None

    @classmethod
    def of(
        cls,
        data: Tableaux,
        trials: int | None,
        runs: int | None,
        seed: int | None,
        tokens: ArrayLike | None = None,
    ) -> Source:
        """Check a user's arguments, and fill in those left out."""
        checked(data, "A learner")
        data.require_overt("A learner")
        seed = secrets.randbits(63) if seed is None else whole(seed, "The seed", 0)
        trials = None if trials is None else whole(trials, "The number of trials")
        runs = None if runs is None else whole(runs, "The number of runs")
        if tokens is None:
            if not data.counts.any():
                raise DataError("The data have no observations to learn from. Give them counts.")
            return cls(data, trials or TRIALS, runs or RUNS, seed)
        rows = np.atleast_2d(tokens)
        if (
            rows.ndim > 2
            or rows.dtype.kind not in "iu"
            or not rows.size
            or not 0 <= rows.min() <= rows.max() < data.n_candidates
        ):
            raise ModelError(
                f"A stream lists positions of candidates, from 0 to {data.n_candidates - 1}: "
                "one list for all runs, or one for each."
            )
        runs = runs or len(rows)
        if trials not in (None, rows.shape[1]) or len(rows) not in (1, runs):
            raise ModelError(
                f"The stream has {len(rows):,} runs of {rows.shape[1]:,} trials. Leave out "
                "`trials` and `runs`, or make them agree."
            )
        rows = np.broadcast_to(rows.astype(np.int64), (runs, rows.shape[1]))
        return cls(data, rows.shape[1], runs, seed, dict(enumerate(rows)))

    @classmethod
    def behind(cls, run: xr.Dataset) -> Source:
        """Return the source of a finished run, or of some of its runs."""
        labels = np.atleast_1d(run["run"].values).tolist()
        given = None
        if "stream" in run:
            given = dict(zip(labels, np.atleast_2d(run["stream"].values), strict=True))
        trials, seed = int(run.attrs["trials"]), int(run.attrs["seed"])
        return cls(Tableaux.from_xarray(run), trials, len(labels), seed, given)

    def generator(self, run: int, use: int = 0) -> np.random.Generator:
        """Return the learner's own randomness, or that for another `use`."""
        seeds = np.random.SeedSequence(self.seed, spawn_key=(run, use))
        return np.random.Generator(np.random.SFC64(seeds))

    def blocks(self, run: int, size: int = BLOCK) -> Iterator[Ints]:
        """Yield a run's tokens, `size` at a time."""
        rng = self.generator(run, 1)
        for start in range(0, self.trials, size):
            if self.given is not None:
                yield self.given[run][start : start + size]
                continue
            rows, cumulative, guide = self._lookup
            uniform = rng.random(min(size, self.trials - start))
            tokens = guide[(uniform * len(guide)).astype(np.int64)]
            unsure = np.flatnonzero(tokens < 0)
            tokens[unsure] = rows[cumulative.searchsorted(uniform[unsure], "right")]
            yield tokens

    def counts(self, run: int) -> Floats:
        """Return how often each candidate occurs in a run's stream, or is expected to."""
        if self.given is None:
            return self.data.counts
        return np.bincount(self.given[run], minlength=self.data.n_candidates).astype(float)

    @cached_property
    def _lookup(self) -> tuple[Ints, Floats, Ints]:
        """Tabulate the inverse distribution function, since a search costs as much as a trial."""
        rows = np.flatnonzero(self.data.counts)
        cumulative = np.cumsum(self.data.counts[rows])
        cumulative /= cumulative[-1]
        cells = 2 ** min(len(rows).bit_length() + 7, 18)
        edges = cumulative.searchsorted(np.arange(cells + 1) / cells, "right")
        return rows, cumulative, np.where(edges[:-1] == edges[1:], rows[edges[:-1]], -1)
