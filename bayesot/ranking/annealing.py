"""Sequential Monte Carlo over rankings, for problems past the budget of the recursion.

Uniformly random rankings are first cooled until they satisfy the ERCs, and then until they follow
the prior and the likelihood. Between steps each constraint is taken out and put back by a Gibbs
draw. The product of the mean weights estimates the total weight.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bayesot.priors.weights import Beta
from bayesot.ranking import bits
from bayesot.ranking.bits import Bits, Words, some
from bayesot.ranking.contests import everyone, sift, winner
from bayesot.ranking.exact import Problem
from bayesot.ranking.particles import Particles
from bayesot.slices import slices
from bayesot.tableaux import Floats, Ints

ISLANDS = 32
_KEPT = 0.9  # The effective share of particles that each step keeps.
_SWEEPS = 8  # Sweeps at the end, each of which adds to the sample.
_FORBIDDEN = 1e20  # A penalty that nothing else outweighs.


class Chain:
    """Moves that leave a tempered posterior unchanged."""

    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        k, basis = problem.weighting.k, problem.basis
        wins = bits.unpack(basis.wins, k)
        rows, self.members = np.nonzero(wins)
        self.starts = np.searchsorted(rows, np.arange(len(basis.loser) + 1))
        involved, self.rows = np.nonzero(wins.T | (basis.loser == np.arange(k)[:, None]))
        self.firsts = np.searchsorted(involved, np.arange(k + 1))

    def broken(self, rankings: Ints) -> Floats:
        """Count the ERCs that each ranking fails."""
        result = np.zeros(len(rankings))
        for start, stop in slices(len(rankings) if len(self.members) else 0):
            places = np.argsort(rankings[start:stop], axis=1)
            best = np.minimum.reduceat(places[:, self.members], self.starts[:-1], axis=1)
            result[start:stop] = (best > places[:, self.problem.basis.loser]).sum(axis=1)
        return result

    def score(self, rankings: Ints, slips: Floats) -> Floats:
        """Return the log of prior weight times likelihood."""
        fit = self._likelihood(self.problem.contests.winners(rankings), slips)
        return self.problem.weighting.log_weights(rankings) + fit

    def _likelihood(self, winners: Ints, slips: Floats) -> Floats:
        return self.problem.contests.log_likelihood(slips[:, None], winners).sum(axis=1)

    def sweep(
        self, rankings: Ints, slips: Floats, heat: float = 1.0, penalty: float = _FORBIDDEN
    ) -> None:
        """Move every constraint of every ranking, and any unknown slip, in place.

        The score counts `heat` times, and each failed ERC costs `penalty`.
        """
        weighting, contests = self.problem.weighting, self.problem.contests
        prior = weighting.worth, weighting.tilt, bool(np.ptp(weighting.worth))
        hard = self.firsts, self.rows, self.starts, self.members, self.problem.basis.loser
        for start, stop in slices(len(rankings), 4):
            scores = contests.log_likelihood(slips[start:stop, None])
            soft = scores, contests.offsets, *contests.sieves
            _gibbs(rankings[start:stop], heat, penalty, *prior, *hard, *soft, self.rng)
        if isinstance(slip := self.problem.slip, Beta):
            winners = contests.winners(rankings)

            def density(s: Floats) -> Floats:  # On the logit scale.
                prior = slip.alpha * np.log(s) + slip.beta * np.log1p(-s)
                return prior + heat * self._likelihood(winners, s)

            here = density(slips)
            for scale in np.geomspace(3, 3 / math.sqrt(1 + heat * self.problem.tokens), 4):
                odds = slips / (1 - slips) * np.exp(scale * self.rng.normal(size=len(slips)))
                there = density(proposed := _inside(odds / (1 + odds)))
                accept = self.rng.exponential(size=len(slips)) > here - there
                slips[accept], here[accept] = proposed[accept], there[accept]


def anneal(
    problem: Problem,
    rng: np.random.Generator,
    start: Callable[[int], tuple[Ints, float]] | None = None,
) -> tuple[Particles, float, float]:
    """Return a sample, the log of the total weight, and its standard error.

    ``start(n)`` may give uniform draws that satisfy the ERCs, and the log of their number.
    """
    k, slip, chain = problem.weighting.k, problem.slip, Chain(problem, rng)
    # Fewer particles where a sweep is dear, so that the time stays in bounds.
    effort = k * k + 4 * len(chain.rows) + 8 * int(problem.contests.levels.sum())
    size = int(np.clip(500_000 // effort, 8, 128))
    n = ISLANDS * size
    if isinstance(slip, Beta):
        slips = _inside(rng.beta(slip.alpha, slip.beta, n))
    else:
        slips = np.full(n, slip)
    if start:
        rankings, log_count = start(n)
    else:
        rankings, log_count = rng.random((n, k)).argsort(axis=1), math.lgamma(k + 1)
    totals = np.full(ISLANDS, log_count)

    def resample(log_weights: Floats) -> None:
        log_weights = log_weights.reshape(ISLANDS, size)
        top = log_weights.max(axis=1, keepdims=True)
        sums = np.cumsum(np.exp(log_weights - top), axis=1)
        totals[:] += top[:, 0] + np.log(sums[:, -1] / size)
        marks = (np.arange(size) + rng.random((ISLANDS, 1))) / size * sums[:, -1:]
        picks = np.array([np.searchsorted(*pair) for pair in zip(sums, marks, strict=True)])
        picks = (picks + size * np.arange(ISLANDS)[:, None]).ravel()
        rankings[:], slips[:] = rankings[picks], slips[picks]

    penalty = 0.0
    while (broken := chain.broken(rankings)).any() and penalty < _FORBIDDEN:
        step = _step(-broken[None], _FORBIDDEN if broken.min() == 0 else 1.0)
        resample(-step * broken)
        penalty += step
        chain.sweep(rankings, slips, 0.0, penalty)
    left = 1.0
    while left:
        scores = chain.score(rankings, slips)
        step = _step(scores.reshape(ISLANDS, size), left)
        resample(step * scores)
        left -= step
        chain.sweep(rankings, slips, 1 - left)
    kept = np.empty((n, _SWEEPS, k), np.int64), np.empty((n, _SWEEPS))
    for i in range(_SWEEPS):
        chain.sweep(rankings, slips)
        kept[0][:, i], kept[1][:, i] = rankings, slips
    weights = np.exp(totals - totals.max())
    sample = Particles(kept[0].reshape(-1, k), kept[1].ravel(), weights / weights.sum())
    without = [np.logaddexp.reduce(np.delete(totals, i)) for i in range(ISLANDS)]
    error = math.sqrt((ISLANDS - 1) * np.var(without))
    return sample, float(totals.max() + np.log(weights.mean())), error


def _inside(slips: Floats) -> Floats:
    return slips.clip(1e-300, 1 - 1e-16)


def _step(values: Floats, most: float) -> float:
    """Return the longest step, up to `most`, whose weights stay even enough within each row."""
    values = values - values.max(axis=1, keepdims=True)

    def even(step: float) -> bool:
        weights = np.exp(step * values)
        return bool((weights.mean(axis=1) ** 2 / (weights**2).mean(axis=1)).mean() >= _KEPT)

    if even(most):
        return most
    low, high = 1e-15, most
    for _ in range(14):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if even(middle) else (low, middle)
    return low


@bits.kernel
def _gibbs(
    rankings: Ints,
    heat: float,
    penalty: float,
    worth: Floats,
    tilt: Floats,
    unequal: bool,
    firsts: Ints,
    rows: Ints,
    starts: Ints,
    members: Ints,
    loser: Ints,
    scores: Floats,
    offsets: Ints,
    levels: Ints,
    masks: Words,
    empty: Bits,
    rng: Any,
) -> None:
    """`gain[p]` and `fails[p]` are what changes as the constraint sinks from place p - 1 to p."""
    k = len(worth)
    place, fails, gain = np.empty(k, np.int64), np.empty(k + 1, np.int64), np.empty(k + 1)
    for draw in range(len(rankings)):
        order = rankings[draw]
        for i in range(k):
            place[order[i]] = i
        for c in range(k):
            for i in range(place[c], k - 1):
                order[i] = order[i + 1]
                place[order[i]] = i
            gain[:], fails[:] = 0, 0
            below = 0.0
            for i in range(k - 2 if heat else -1, -1, -1):
                gain[i + 1] = -2 * tilt[c, order[i]]
                if unequal:
                    gain[i + 1] += math.log((below + worth[order[i]]) / (below + worth[c]))
                    below += worth[order[i]]
            for i in range(firsts[c], firsts[c + 1]):
                row, best = rows[i], k - 1
                for j in range(starts[row], starts[row + 1]):
                    if members[j] != c:
                        best = min(best, place[members[j]])
                if loser[row] == c:
                    fails[best + 1] -= 1
                elif best > place[loser[row]]:
                    fails[place[loser[row]] + 1] += 1
            for t in range(len(offsets) - 1 if heat else 0):
                own = t * k + c
                if levels[own + 1] - levels[own] == 1:
                    continue
                alive, i, last = everyone(levels, masks, t * k, empty), 0, 0.0
                while True:
                    left = sift(masks, levels[own], alive)
                    won = offsets[t] + winner(levels, masks, t * k, left, order, i, k - 1)
                    gain[i] += scores[draw, won] - last
                    last = scores[draw, won]
                    if not some(left ^ alive):
                        break
                    before = alive
                    while i < k - 1 and not some(before ^ alive):
                        alive = sift(masks, levels[t * k + order[i]], alive)
                        i += 1
                    if not some(before ^ alive):
                        break
            fewest, top, total = 0, -np.inf, 0.0
            for p in range(1, k):
                gain[p] += gain[p - 1]
                fails[p] += fails[p - 1]
                fewest = min(fewest, fails[p])
            for p in range(k):
                gain[p] = heat * gain[p] - penalty * (fails[p] - fewest)
                top = max(top, gain[p])
            for p in range(k):
                if gain[p] > top - 40:
                    total += 1.0 if gain[p] == top else math.exp(gain[p] - top)
                gain[p] = total
            p, mark = 0, rng.random() * total
            while gain[p] <= mark:
                p += 1
            for i in range(k - 1, p, -1):
                order[i] = order[i - 1]
                place[order[i]] = i
            order[p], place[c] = c, p
