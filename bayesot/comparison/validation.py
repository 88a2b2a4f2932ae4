"""Score one model on tokens that it has not seen."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesot.comparison.entries import Doubts, Entry, Ranked, Sampled, enter_fitted, refit
from bayesot.comparison.jobs import generator, spread
from bayesot.errors import ConvergenceWarning, DataError, ModelError, whole
from bayesot.softmax import log_mean
from bayesot.tableaux import Floats, Ints, Tableaux

MAX_SINGLES = 50
"""So many units are left out one at a time. More are dealt into `FOLDS` folds."""
FOLDS = 10
REFITS = 20

# Importance weights under this many times their mean need no smoothing. The Pareto k of such a
# column describes the shape of a tail too short to matter, and is often spuriously high.
_MILD = 3.0

type Fold = tuple[Ints, Floats]
"""Candidates, and how many tokens of each are held out."""


@dataclass(frozen=True, repr=False, eq=False)
class Score:
    """The expected log predictive density (elpd): the sum over tokens of log P(unseen token).

    Attributes
    ----------
    data : Tableaux
    left_out : str
        The unit that was left out: ``"token"``, ``"input"`` or a group.
    method : str
    log_p : array (candidate,)
        The score of one token of each candidate, and 0 where there is none.
    pareto_k : array (candidate,)
        NaN where no importance weights were smoothed.
    doubts : tuple of str
        Why the score is unreliable, if it is.
    """

    data: Tableaux
    left_out: str
    method: str
    log_p: Floats
    pareto_k: Floats = field(default_factory=lambda: np.empty(0))
    doubts: Doubts = ()

    @property
    def elpd(self) -> float:
        """The total, which is minus infinity if a token was given probability 0."""
        return float(self.log_p @ self.data.counts)

    @property
    def se(self) -> float:
        """The standard error of `elpd`, from its variation between the units left out."""
        return standard_error(*self.units())

    @property
    def reliable(self) -> bool:
        """Whether every fit converged, and no high Pareto k remains."""
        return not self.doubts

    @property
    def note(self) -> str:
        """What a reader should know, in plain words."""
        notes = list(self.doubts)
        if (never := np.flatnonzero(np.isneginf(self.log_p))).size:
            tokens, row = self.data.counts[never].sum(), never[0]
            example = f"{self.data.inputs[self.data.tableau[row]]} → {self.data.candidates[row]}"
            notes.insert(0, f"gives probability 0 to {tokens:,.0f} of the tokens, as in {example}")
        return "; ".join(notes)

    def units(self) -> tuple[Floats, Floats]:
        """Return the score of each kind of unit left out, and how many there are of the kind."""
        data = self.data
        if self.left_out == "token":
            return self.log_p[data.counts > 0], data.counts[data.counts > 0]
        level = data.factor(self.left_out)[1][data.tableau]
        scores = np.bincount(level, self.log_p * data.counts)[np.bincount(level, data.counts) > 0]
        return scores, np.ones(len(scores))

    def __float__(self) -> float:
        return self.elpd

    def __repr__(self) -> str:
        error = f" ± {self.se:.2f}" if math.isfinite(self.se) else ""
        note = f" ({self.note})" if self.note else ""
        return f"elpd {self.elpd:z.2f}{error}, left out by {self.left_out}: {self.method}{note}"


def standard_error(scores: Floats, copies: Floats) -> float:
    """Return the standard error of a sum in which each score occurs `copies` times."""
    if not np.isfinite(scores).all():
        return math.inf
    n = copies.sum()
    return math.sqrt(copies @ (scores - scores @ copies / n) ** 2 * n / (n - 1))


def loo(
    model: Any,
    fit: Any = None,
    *,
    leave_out: str = "token",
    folds: int | None = None,
    refits: int = REFITS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Score:
    """Cross-validate a model or a learner.

    Parameters
    ----------
    model : MaxEnt, StochasticOT, OT, or a learner's run
    fit : DataTree or Posterior
        The model's fit. A run needs none.
    leave_out : str
        ``"token"`` predicts another token of a known input, by PSIS for a sampled fit and exactly
        for OT. ``"input"`` predicts a new input, and the name of a group a new level of it, by
        refitting. A learner always learns afresh without what is left out.
    folds : int, optional
        Refit this many times, with the units dealt into folds at random. By default up to 50
        units are left out one at a time, and more in 10 folds.
    refits : int
        The most candidates to refit because their Pareto k is too high. Any more are reported.
    seed : int
    executor : concurrent.futures.Executor, optional
        Runs the refits. The result does not depend on it.

    Warns
    -----
    ConvergenceWarning
        If the score is unreliable.
    """
    score = validate(enter_fitted(model, fit), leave_out, folds, refits, seed, executor)
    if score.doubts:
        message = f"The score is unreliable: {'; '.join(score.doubts)}."
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return score


def validate(
    entry: Entry,
    leave_out: str,
    folds: int | None,
    refits: int,
    seed: int,
    executor: Executor | None,
) -> Score:
    """Score an entry; see `loo`. The folds depend only on the observations and the seed."""
    data, rng, refits = entry.data, generator(seed), whole(refits, "refits", 0)
    folds = None if folds is None else whole(folds, "folds", 2)
    data.require_counts()
    if data.n_tokens < 2:
        raise DataError("Cross-validation needs at least two tokens.")
    if leave_out != "token":
        return _by_refitting(entry, leave_out, _levels(data, leave_out, folds, rng), rng, executor)
    if folds is None:
        if isinstance(entry, Ranked):
            return _by_counting(entry)
        pooled, _, candidate = entry.distinct(data)
        if isinstance(entry, Sampled) or np.count_nonzero(pooled.counts) <= MAX_SINGLES:
            return _by_token(entry, pooled, candidate, refits, rng, executor)
    # An even split of each count would make every training set a copy of the whole.
    seen, k = np.flatnonzero(data.counts), folds or FOLDS
    shares = rng.multinomial(data.counts[seen].astype(np.int64), np.full(k, 1 / k)).T
    parts = [(seen[share > 0], share[share > 0]) for share in shares if share.any()]
    return _by_refitting(entry, "token", parts, rng, executor)


def _by_counting(entry: Ranked) -> Score:
    data, scores = entry.data, entry.model.log_loo(entry.fit)
    log_p = np.zeros(data.n_candidates)
    log_p[data.counts > 0] = scores
    method = "exact" if scores.attrs["exact"] else "sampled rankings"
    return Score(data, "token", method, log_p, doubts=entry.doubts)


def _levels(data: Tableaux, name: str, folds: int | None, rng: np.random.Generator) -> list[Fold]:
    seen = np.flatnonzero(data.counts)
    levels, level = np.unique(data.factor(name)[1][data.tableau[seen]], return_inverse=True)
    if len(levels) < 2:
        raise ModelError(f"Only one {name} has tokens, so none can be left out. Leave out tokens.")
    k = min(len(levels), folds or (len(levels) if len(levels) <= MAX_SINGLES else FOLDS))
    fold = (rng.permutation(len(levels)) % k)[level]
    return [(seen[fold == i], data.counts[seen[fold == i]]) for i in range(k)]


def _held_out(shared: tuple[Any, Tableaux], fold: Fold, seed: int) -> tuple[Floats, Doubts]:
    """Refit without a fold, and score its candidates."""
    # Keeping the emptied tableaux leaves a pooled model its level, now known only by the prior.
    (recipe, data), (rows, tokens) = shared, fold
    held = np.bincount(rows, tokens, data.n_candidates)
    entry = refit(recipe, data.with_counts(data.counts - held), seed)
    return entry.log_score(data.with_counts(held)), entry.doubts


def failures(results: Sequence[tuple[Floats, Doubts]]) -> Doubts:
    """Sum up the doubts of many refits."""
    tally = Counter(doubt for _, doubts in results for doubt in doubts)
    return tuple(f"{doubt} in {n} of {len(results)} refits" for doubt, n in tally.items())


def _by_refitting(
    entry: Entry, unit: str, folds: list[Fold], rng: np.random.Generator, executor: Executor | None
) -> Score:
    data = entry.data
    results = spread(_held_out, (entry.recipe, data), folds, rng, executor)
    log_p = np.zeros(data.n_candidates)
    for (rows, tokens), (scores, _) in zip(folds, results, strict=True):
        log_p[rows] += scores * tokens / data.counts[rows]
    method = f"{len(folds)} folds{entry.approximation}"
    return Score(data, unit, method, log_p, doubts=failures(results))


def _by_token(
    entry: Entry,
    pooled: Tableaux,
    candidate: Ints,
    refits: int,
    rng: np.random.Generator,
    executor: Executor | None,
) -> Score:
    """Leave out one token of each distinct candidate, which stands for all its other tokens."""
    data, rows = entry.data, np.flatnonzero(pooled.counts)
    log_p, k = np.zeros(pooled.n_candidates), np.full(pooled.n_candidates, np.nan)
    doubts = entry.doubts
    if isinstance(entry, Sampled):
        log_p[rows], k[rows] = np.hstack(list(map(_psis, entry.log_likelihoods(pooled))))
        limit = min(0.7, 1 - 1 / math.log10(len(entry.values())))
        high = np.argsort(-k, kind="stable")[: np.count_nonzero(k > limit)]
        # A model whose own fit failed would only fail again.
        rows, left = np.split(high, [0 if doubts else refits])
        method = f"PSIS, {len(rows)} refitted" if len(rows) else "PSIS"
        if len(left):
            tokens, remedy = pooled.counts[left].sum(), "" if doubts else ", so allow more refits"
            doubts += (f"Pareto k is over {limit:.2g} for {tokens:,.0f} of the tokens{remedy}",)
    else:
        method = "relearned" + entry.approximation
    seen = np.flatnonzero(data.counts)
    first = seen[np.unique(candidate[seen], return_index=True)[1]]
    chosen = first[np.searchsorted(np.flatnonzero(pooled.counts), rows)]
    folds = [(row, np.ones(1)) for row in chosen[:, None]]
    results = spread(_held_out, (entry.recipe, data), folds, rng, executor)
    log_p[rows], k[rows] = [scores[0] for scores, _ in results], np.nan
    log_p, k = (np.where(data.counts > 0, x[candidate], no) for x, no in ((log_p, 0), (k, np.nan)))
    return Score(data, "token", method, log_p, k, doubts + failures(results))


def _psis(log_likelihood: Floats) -> Floats:
    """Return the leave-one-out score and the Pareto k of each column of (draw, candidate)."""
    from arviz_stats.base import array_stats

    scores, k = -log_mean(-log_likelihood), np.full(log_likelihood.shape[1], np.nan)
    for j in np.flatnonzero(scores - log_likelihood.min(axis=0) > math.log(_MILD)):
        column = log_likelihood[:, j]
        try:
            with np.errstate(all="ignore"):
                log_weights, shape = array_stats.psislw(column)
        except ValueError:  # Too few draws, or too few different ones, to fit a tail.
            k[j] = np.inf
            continue
        scores[j] = np.logaddexp.reduce(log_weights + column)
        k[j] = shape if np.isfinite(shape) else np.inf
    return np.array([scores, k])
