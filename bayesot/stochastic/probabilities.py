"""Candidate probabilities under Stochastic OT: exact, or simulated for oversize tableaux."""

import math
from collections.abc import Callable, Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from bayesot.compiled import compiled
from bayesot.errors import ModelError
from bayesot.slices import slices
from bayesot.stochastic.graph import Indices, Oversize, layout
from bayesot.stochastic.kernel import evaluate
from bayesot.tableaux import Floats, Ints, Tableaux

TRIALS = 100_000
MIN_TRIALS = 100


def log_probabilities(
    data: Tableaux, values: ArrayLike, noise: float = 2.0, slip: ArrayLike = 0.0, *, seed: int = 0
) -> Floats:
    """Return each candidate's log probability under Stochastic OT.

    Parameters
    ----------
    data : Tableaux
    values : array (..., constraint)
        Ranking values, in the order of ``data.constraints``.
    noise : float
        The standard deviation of the evaluation noise.
    slip : float or array (...)
        The chance that a token is a uniformly random candidate of its tableau.
    seed : int
        Used only for tableaux past the limit of size, which are simulated. `accuracy` says
        whether there are any.

    Returns
    -------
    array (..., candidate)
        Minus infinity for harmonically bounded candidates, unless `slip` is above 0.
    """
    data.require_overt("Stochastic OT")
    require_noise(noise)
    values, slip = np.asarray(values, np.float64), np.asarray(slip, np.float64)
    if values.shape[-1:] != (len(data.constraints),) or not np.isfinite(values).all():
        raise ModelError(
            f"Give a finite ranking value to each of {len(data.constraints)} constraints."
        )
    if not ((slip >= 0) & (slip < 1)).all():
        raise ModelError("slip is a probability: at least 0, and below 1.")
    return _spread(_evaluate_many, data, values / noise, slip, seed)


def stratified_log_probabilities(data: Tableaux, values: Floats, *, seed: int = 0) -> Floats:
    """Return the limit of `log_probabilities` without noise: tied values are ordered at random."""
    strata = np.unique(values, return_inverse=True)[1].reshape(values.shape)
    # Where a tableau is simulated, strata 100 standard deviations apart never swap.
    return _spread(_walk_many, data, 100 * strata.astype(float), np.zeros(()), seed)


def _spread(
    kernel: Callable[..., None], data: Tableaux, values: Floats, slip: Floats, seed: int
) -> Floats:
    """Run a kernel on the graph, simulate what it lacks, and give each candidate its result."""
    shape = values.shape[:-1]
    values = np.ascontiguousarray(values.reshape(-1, values.shape[-1]))
    slips = np.broadcast_to(slip, shape).flatten()
    plan = layout(data)
    logs = np.empty((len(values), len(plan.graph.chance) + 1))
    for part in plan.graph.parts():
        for start, stop in slices(len(values), first=1):
            rows = slice(start, stop)
            kernel(*part, values[rows], slips[rows], logs[rows])
    result = logs[:, plan.outcome] - np.log(plan.ties)
    never = np.flatnonzero(plan.outcome < 0)
    slipped = slips[:, None] / data.sizes[data.tableau[never]]
    with np.errstate(divide="ignore"):
        result[:, never] = np.log(slipped)
        if plan.oversize and len(values):
            for table, wins in _simulate(plan.oversize, values, seed):
                rows = slice(*data.offsets[table.tableau : table.tableau + 2])
                wins = np.where(table.contender < 0, 0, wins[:, table.contender]) / plan.ties[rows]
                result[:, rows] = np.log(wins * (1 - slips[:, None]) + np.exp(result[:, rows]))
    return result.reshape(*shape, data.n_candidates)


def accuracy(data: Tableaux, values: ArrayLike) -> dict[str, float]:
    """Say how `log_probabilities` treats these arguments, as attributes for an xarray object.

    ``exact`` is 0 if some tableaux are simulated, and ``standard_error`` bounds the error of each
    simulated probability under one set of values.
    """
    simulated = bool(layout(data).oversize)
    error = 0.5 / math.sqrt(_trials(math.prod(np.shape(values)[:-1]))) if simulated else 0.0
    return {"exact": int(not simulated), "standard_error": error}


def require_noise(noise: float) -> None:
    """Raise unless `noise` can be a standard deviation."""
    if not (isinstance(noise, Real) and 0 < float(noise) < math.inf):
        raise ModelError(f"The evaluation noise must be a positive number, not {noise!r}.")


def _trials(grammars: int) -> int:
    return max(MIN_TRIALS, TRIALS // max(grammars, 1))


@compiled(nogil=True)
def _evaluate_many(
    tableaux: Indices, edges: Indices, members: Indices, chance: Floats,
    values: Floats, slips: Floats, out: Floats,
) -> None:  # fmt: skip
    counts, strict = np.empty(0), np.ones(len(chance))
    for i in range(len(values)):
        logs, _ = evaluate(tableaux, edges, members, chance, values[i], slips[i], counts, strict)
        for o in range(tableaux[0, 1], tableaux[-1, 1]):
            out[i, o] = logs[o]


@compiled(nogil=True, error_model="numpy")
def _walk_many(
    tableaux: Indices, edges: Indices, members: Indices, _chance: Floats,
    values: Floats, _slips: Floats, out: Floats,
) -> None:  # fmt: skip
    """Let a random one of the highest constraints that can decide each state decide it."""
    for i in range(len(values)):
        for t in range(len(tableaux) - 1):
            own, states = edges[tableaux[t, 0] : tableaux[t + 1, 0]], tableaux[t, 2] + 1
            top, tied, reach = np.full(states, -np.inf), np.zeros(states), np.zeros(states)
            for edge in own:
                for j in members[edge[2] : edge[3]]:
                    if values[i, j] > top[edge[0]]:
                        top[edge[0]], tied[edge[0]] = values[i, j], 0
                    tied[edge[0]] += values[i, j] == top[edge[0]]
            reach[0] = 1
            for o in range(tableaux[t, 1], tableaux[t + 1, 1]):
                out[i, o] = len(own) == 0
            for edge in own:
                parent, child, flow = edge[0], edge[1], 0.0
                for j in members[edge[2] : edge[3]]:
                    flow += (values[i, j] == top[parent]) * reach[parent] / tied[parent]
                if child < 0:
                    out[i, ~child] += flow
                else:
                    reach[child] += flow
        for o in range(tableaux[0, 1], tableaux[-1, 1]):
            out[i, o] = np.log(min(out[i, o], 1.0))


def _simulate(
    tables: tuple[Oversize, ...], values: Floats, seed: int
) -> Iterator[tuple[Oversize, Floats]]:
    """Yield each table with the share of sampled rankings that each of its contenders wins."""
    trials = _trials(len(values))
    columns = [np.ascontiguousarray(table.violations.T) for table in tables]
    wins = [np.zeros((len(values), len(table.violations))) for table in tables]
    rng = np.random.default_rng(seed)
    for start, stop in slices(len(values) * trials):
        grammar = np.arange(start, stop) // trials
        rankings = np.argsort(rng.standard_normal(values[grammar].shape) - values[grammar])
        for column, counts in zip(columns, wins, strict=True):
            _count_wins(column, rankings, grammar, counts)
    for table, counts in zip(tables, wins, strict=True):
        # One trial spread over the contenders keeps a possible winner's log probability finite.
        yield table, (counts + 1 / counts.shape[1]) / (trials + 1)


@compiled(nogil=True)
def _count_wins(columns: Floats, rankings: Ints, grammar: Ints, wins: Floats) -> None:
    alive = np.empty(columns.shape[1], np.int64)
    for trial in range(len(rankings)):
        n = len(alive)
        for i in range(n):
            alive[i] = i
        for j in rankings[trial]:
            best, kept = np.inf, 0
            for i in range(n):
                marks = columns[j, alive[i]]
                if marks < best:
                    best, kept = marks, 0
                if marks == best:
                    alive[kept] = alive[i]
                    kept += 1
            n = kept
            if n == 1:
                break
        wins[grammar[trial], alive[0]] += 1
