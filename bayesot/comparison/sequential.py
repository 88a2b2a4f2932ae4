"""Posteriors as learners: the errors that they make on a learner's own stream of tokens."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayesot.checks.candidates import profiles
from bayesot.comparison.entries import Doubts, Entry, Learned, refit
from bayesot.comparison.jobs import spread
from bayesot.comparison.validation import failures
from bayesot.learners.tokens import Source
from bayesot.tableaux import Floats, Ints, Tableaux

_DRAWS = 1000
_TOKENS_AT_ONCE = 1000


def errors_while_learning(
    name: str,
    learner: Learned,
    posteriors: Mapping[str, Entry],
    trials: int,
    rng: np.random.Generator,
    executor: Executor | None,
) -> tuple[pd.DataFrame, dict[str, Doubts]]:
    """Return the cumulative errors on the first run's stream, and the doubts about the refits.

    Like the GLA, a posterior answers each token with a random output of its own before it sees
    the token, and its errors are the expected ones. Its draws are reweighted after every token,
    and renewed by a refit after 8, 32, 128 ... tokens.
    """
    run = learner.fit.isel(run=0) if "run" in learner.fit.dims else learner.fit
    curve = run["errors"].sel(trial=slice(1, max(trials, int(run["trial"][1]))))
    marks = curve["trial"].values
    source = replace(Source.behind(run), trials=int(marks[-1]))
    stream = np.concatenate(list(source.blocks(int(run["run"]))))[: marks[-1]]
    edges = [0, *(n for n in (8 * 4**i for i in range(30)) if 2 * n < marks[-1]), marks[-1]]
    errors, doubts = {name: curve.values}, {}
    for model, entry in posteriors.items():
        shared = entry.recipe, entry.data, stream
        results = spread(_foresee, shared, list(pairwise(edges)), rng, executor)
        errors[model] = np.concatenate([missed for missed, _ in results]).cumsum()[marks - 1]
        doubts[model] = failures(results)
    return pd.DataFrame(errors, pd.Index(marks, name="trial")), doubts


def _foresee(
    shared: tuple[Any, Tableaux, Ints], block: tuple[int, int], seed: int
) -> tuple[Floats, Doubts]:
    """Return the chance of an error on each token of a block, given all the tokens before it."""
    (recipe, data, stream), (start, stop) = shared, block
    past = data.with_counts(np.bincount(stream[:start], minlength=data.n_candidates))
    entry = refit(recipe, past, seed)
    pooled, _, candidate = distinct = entry.distinct(data)
    rows, tokens = np.unique(candidate[stream[start:stop]], return_inverse=True)
    # For a learner, an output with the token's own violations is no error.
    profile = np.empty(pooled.n_candidates, np.int64)
    profile[candidate] = profiles(distinct)
    twins = np.bincount(profile)[profile[rows], None]
    # The floor keeps the rankings that err least, should a token refute all that were drawn.
    p = np.hstack(list(entry.draws_at(pooled, rows, _DRAWS, seed))).T.clip(min=1e-300)
    log_weights, missed = np.zeros((1, p.shape[1])), []
    for some in np.array_split(tokens, -(-len(tokens) // _TOKENS_AT_ONCE)):
        log_weights = np.vstack([log_weights[-1], np.log(p[some])]).cumsum(axis=0)
        missed.append((softmax(log_weights[:-1], axis=1) * (1 - twins[some] * p[some])).sum(axis=1))
    return np.concatenate(missed), entry.doubts
