"""The posterior over rankings."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bayesot.errors import LimitError, ModelError, locate, whole
from bayesot.estimate import Estimate
from bayesot.priors.weights import Beta
from bayesot.ranking import ercs, labels
from bayesot.ranking.basis import Basis
from bayesot.ranking.contests import Contests
from bayesot.ranking.draws import draw
from bayesot.ranking.exact import Exact, Problem
from bayesot.ranking.particles import Particles
from bayesot.ranking.slip import integrate
from bayesot.ranking.space import count
from bayesot.ranking.splitting import split
from bayesot.tableaux import Floats, Ints, Tableaux

if TYPE_CHECKING:
    import xarray as xr

    from bayesot.ranking.model import OT

MAX_SAMPLE_CELLS = 100_000_000
_DRAWS = 32, 1024  # Islands, and exact draws in each, for a question that is past the budget.
_SWEEPS = 100  # Moves that the dominance matrix may visit, for each state of the budget.
_CELLS_AT_ONCE = 2_000_000
_TABLEAUX_AT_ONCE = 32
_TIE = 1e-9


class SlipSummary(NamedTuple):
    """The posterior mean and standard deviation of the slip."""

    mean: Estimate
    sd: float


class Posterior:
    """What the data say about the ranking, as `OT.fit` returns it.

    Arrays carry ``attrs["exact"]``, and estimates a ``standard_error`` coordinate. Single numbers
    are floats with `exact` and `error`. Most quantities are computed when first asked for.

    Attributes
    ----------
    model : OT
    log_evidence : float
        The log probability of all the tokens, averaged over the prior.
    exact : bool
        Whether the evidence, `dominance` and `ranks` are all exact.
    sampled : bool
        Whether the recursion was past the budget, so that even `most_probable` and the draws of
        `sample` are approximate.
    """

    def __init__(self, model: OT, seed: int | None, exact: bool | None, max_states: int) -> None:
        self.model, self.constraints = model, model.data.constraints
        self._seed, self._wanted = np.random.SeedSequence(seed).entropy, exact
        self._max_states = max_states
        self.problem, shared = model.formulate()
        problem, weighting = self.problem, self.problem.weighting
        solver = Exact(problem, max_states)
        total = self._within_budget(lambda: Estimate(solver.log_total))
        self._solver: Exact | Particles = solver
        if total is None:
            self._solver, total = self._anneal(problem, 0)
            if weighting.independent and not weighting.flat and not len(problem.contests):
                total = self._sum(problem.basis) or total
        self.log_total: Estimate = total
        prior = Problem(weighting, weighting.fixed, Contests.none(weighting.k))
        unchanged = not len(problem.contests) and problem.basis is weighting.fixed
        normaliser = total if unchanged else self.total_of(prior, 1)
        certain = unchanged or (total.exact and normaliser.exact)
        error = None if certain else math.hypot(total.error, normaliser.error)
        self.log_evidence = Estimate(total - normaliser + shared + 0.0, error)
        self.sampled = self._solver is not solver
        self._sweep = not self.sampled and (exact or solver.sweeps <= _SWEEPS * max_states)
        self.exact = certain and self._sweep

    @classmethod
    def expect(cls, fit: object) -> Posterior:
        """Return `fit`, or say that it is no posterior over rankings."""
        if not isinstance(fit, cls):
            raise ModelError("Give the posterior that OT(data).fit() returned.")
        return fit

    def _within_budget[T](self, compute: Callable[[], T]) -> T | None:
        """Return an exact answer, or None if it is to be estimated."""
        if self._wanted is None:
            with suppress(LimitError):
                return compute()
        return compute() if self._wanted else None

    def _sum(self, basis: Basis) -> Estimate | None:
        budget, weighting = self._max_states, self.problem.weighting
        return self._within_budget(lambda: Estimate(weighting.log_sum(basis, budget)))

    def total_of(self, problem: Problem, stream: int = 2) -> Estimate:
        """Return the log total weight of a problem without contests, exactly if possible."""
        total = self._sum(problem.basis)
        if total is None and not len(problem.basis.loser):
            with suppress(LimitError):  # A closed form needs no budget.
                total = Estimate(problem.weighting.log_sum(problem.basis, 0))
        return self._anneal(problem, stream)[1] if total is None else total

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(stream,)))

    def _anneal(self, problem: Problem, stream: int) -> tuple[Particles, Estimate]:
        from bayesot.ranking.annealing import anneal

        rng, k = self._rng(stream), len(self.constraints)
        graph = None
        if not problem.weighting.flat or len(problem.contests):
            graph = self._within_budget(lambda: split(problem.basis, np.ones(k), self._max_states))

        def start(n: int) -> tuple[Ints, float]:
            assert graph
            uniform = graph.factors(np.ones(k), np.zeros((k, k)))
            return draw(graph, uniform, n, rng), graph.total(uniform)[0] + math.lgamma(k + 1)

        particles, total, error = anneal(problem, rng, start if graph else None)
        return particles, Estimate(total, error)

    @cached_property
    def volume(self) -> int | None:
        """The r-volume: how many of the rankings that the prior allows fit every token.

        It is None if counting them is past the budget; `log_volume` then has an estimate.
        """
        if self._basis is self.problem.basis and self._uniform:
            if isinstance(self._solver, Exact):
                return self._solver.survey.graph.count()
            return None
        return (
            self._within_budget(lambda: count(self._basis, self._max_states)) if self._basis else 0
        )

    @cached_property
    def log_volume(self) -> Estimate:
        """The natural log of the r-volume."""
        from bayesot.priors.rankings import Flat

        if self.volume is not None:
            return Estimate(math.log(self.volume) if self.volume else -math.inf)
        total = self.log_total
        if not self._uniform:
            flat = replace(self.model, prior=Flat(a_priori=self.model.prior.a_priori), slip=0.0)
            total = self._anneal(flat.formulate()[0], 3)[1]
        return Estimate(total + math.lgamma(len(self.constraints) + 1), total.error)

    @property
    def _uniform(self) -> bool:
        return self.problem.weighting.flat and not len(self.problem.contests)

    @cached_property
    def _basis(self) -> Basis | None:
        if not len(self.problem.contests):
            return self.problem.basis
        return self.problem.basis.given(ercs.extract(self.model.data).ercs)

    @cached_property
    def _marginals(self) -> tuple[Floats, Floats | Sequence[None]]:
        if self._sweep:
            return self._solver.marginals()[0], (None, None)
        return (self._solver if self.sampled else self._drawn).marginals()

    @cached_property
    def dominance(self) -> xr.DataArray:
        """(above, below): the probability that one constraint outranks another."""
        (values, _), (error, _) = self._marginals
        coords = {"above": list(self.constraints), "below": list(self.constraints)}
        return labels.labelled("dominance", values, ("above", "below"), coords, error)

    @cached_property
    def certain(self) -> xr.DataArray:
        """(above, below): whether no possible ranking has them the other way. Always exact."""
        coords = {"above": list(self.constraints), "below": list(self.constraints)}
        certain = self.problem.basis.certain()
        return labels.labelled("certain", certain, ("above", "below"), coords, None)

    @property
    def conditions(self) -> list[str]:
        """All that is certain, in words such as ``A or B >> C, D``, with nothing needless.

        With a slip, only the a priori rankings are certain.
        """
        return [ercs.describe(erc, self.constraints) for erc in self.problem.basis.ercs]

    @cached_property
    def ranks(self) -> xr.DataArray:
        """(constraint, rank): the distribution of each constraint's rank, where 1 is the top."""
        (_, values), (_, error) = self._marginals
        coords = {"constraint": list(self.constraints), "rank": np.arange(len(values)) + 1}
        return labels.labelled("probability", values, ("constraint", "rank"), coords, error)

    @cached_property
    def slip(self) -> SlipSummary:
        """The slip's posterior mean and standard deviation."""
        slip, solver = self.problem.slip, self._solver
        if not isinstance(slip, Beta):
            return SlipSummary(Estimate(slip), 0.0)
        mean, error = solver.mean(solver.slips)
        sd = math.sqrt(solver.mean((solver.slips - mean) ** 2)[0])
        return SlipSummary(
            Estimate(float(mean), None if isinstance(solver, Exact) else float(error)), sd
        )

    @cached_property
    def most_probable(self) -> tuple[str, ...]:
        """A ranking, from the top, than which none is more probable. Others may tie with it.

        If the posterior was sampled, this is the best ranking in the sample.
        """
        from bayesot.ranking.annealing import Chain

        if isinstance(solver := self._solver, Exact):
            best = solver.most_probable()
        else:
            rng = self._rng(4)
            rankings = solver.rankings[solver.choose(4096, rng)]
            slips = np.full(len(rankings), self.slip.mean)
            best = rankings[Chain(self.problem, rng).score(rankings, slips).argmax()]
        return tuple(self.constraints[c] for c in best)

    def log_probability(self, ranking: Sequence[str]) -> Estimate:
        """Return the log posterior probability of a total ranking, given from the top."""
        order = np.array([locate(ranking, self.constraints)])
        if sorted(order[0]) != list(range(len(self.constraints))):
            raise ModelError(
                f"A ranking names each of the {len(self.constraints)} constraints once."
            )
        problem = self.problem
        rows = problem.basis.ercs[:, order[0]]
        if (rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)] < 0).any():
            return Estimate(-math.inf)
        winners = problem.contests.winners(order)[0]
        _, terms = integrate(
            problem.slip,
            problem.tokens,
            lambda s: problem.contests.log_likelihood(s, winners).sum(),
        )
        value = (
            problem.weighting.log_weights(order)[0] + np.logaddexp.reduce(terms) - self.log_total
        )
        return Estimate(min(value, 0), None if self.log_total.exact else self.log_total.error)

    def probability(self, ranking: Sequence[str]) -> Estimate:
        """Return the posterior probability of a total ranking, given from the top."""
        log = self.log_probability(ranking)
        return Estimate(math.exp(log), None if log.exact else math.exp(log) * log.error)

    def sample(self, n: int, *, seed: int | None = None) -> xr.DataArray:
        """Draw `n` rankings: constraint names over (draw, rank), with any estimated ``slip``."""
        from bayesot.ranking.annealing import Chain

        k, rng = len(self.constraints), np.random.default_rng(seed)
        n = whole(n, "The number of draws")
        if n * k > MAX_SAMPLE_CELLS:
            raise LimitError(f"With {k} constraints the limit is {MAX_SAMPLE_CELLS // k:,} draws.")
        if isinstance(solver := self._solver, Exact):
            rankings, slips = solver.draw(n, rng)
        else:
            chosen, chain = solver.choose(n, rng), Chain(self.problem, rng)
            rankings, slips = solver.rankings[chosen], solver.slips[chosen]
            for _ in range(3):  # Parts the draws that began as the same particle.
                chain.sweep(rankings, slips)
        coords: dict[str, object] = {"draw": np.arange(n), "rank": np.arange(k) + 1}
        if isinstance(self.problem.slip, Beta):
            coords["slip"] = "draw", slips
        names = np.array(self.constraints, object)[rankings]
        result = labels.labelled("constraint", names, ("draw", "rank"), coords, None)
        return result.assign_attrs(exact=int(isinstance(solver, Exact)))

    def predict(self, data: Tableaux | None = None) -> xr.DataArray:
        """Return the probability of each candidate as the next token of its tableau.

        `data` are new tableaux, with the same constraints in any order, or by default the model's
        own. If the model has no observations this is the prediction of the prior.
        """
        data = self.model.data if data is None else data
        p, error = self._expect(data, _next_token)
        return labels.by_candidate(data, "probability", p, error)

    def choose(self, data: Tableaux | None = None) -> xr.DataArray:
        """Return the most probable output of each tableau: Riggle's choice, under a flat prior.

        The result lies over ``tableau``, with the ``input``, the ``candidate``'s row and its
        ``probability``. Of equally probable candidates it holds the first, and ``tied`` is true.
        """
        data = self.model.data if data is None else data
        p, error = self._expect(data, _next_token)
        starts = data.offsets[:-1]
        best = p >= np.maximum.reduceat(p, starts)[data.tableau] - _TIE
        rows = np.flatnonzero(best)[np.searchsorted(np.flatnonzero(best), starts)]
        columns = {
            "input": np.array(data.inputs, object),
            "candidate": rows,
            "probability": p[rows],
            "tied": np.bincount(data.tableau[best]) > 1,
        }
        coords = {name: ("tableau", column) for name, column in columns.items()}
        outputs = np.array(data.candidates, object)[rows]
        errors = None if error is None else error[rows]
        return labels.labelled("output", outputs, ("tableau",), coords, errors)

    def leave_one_out(self) -> tuple[Floats, Floats | None]:
        """Return what `OT.log_loo` labels, for a slip above 0.

        A token's probability given the others is the harmonic mean of its probability given all.
        """
        mean, error = self._expect(self.model.data, _inverse)
        return -np.log(mean), None if error is None else error / mean

    def _expect(
        self, data: Tableaux, quantity: Callable[[Floats, Floats, Floats], Floats]
    ) -> tuple[Floats, Floats | None]:
        """Average ``quantity(P(wins), P(token | wins), P(token | loses))`` for each candidate."""
        aligned = self.model.data.align(data)
        aligned.require_overt("OT")
        pooled, _, candidate = aligned.distinct()
        contests, contender = Contests.of(pooled.with_counts(np.zeros(pooled.n_candidates)))
        own = data is self.model.data and len(self.problem.contests) and data.totals.all()

        def average(solver: Exact | Particles, wins: Floats, start: int, stop: int) -> Floats:
            """Return the mean and its error for the candidates of a run of tableaux."""
            parts, slips = [], solver.slips[:, None]
            rows, step = np.arange(*pooled.offsets[[start, stop]]), _CELLS_AT_ONCE // len(slips)
            for chunk in np.split(rows, range(step, len(rows), step)):
                which = contender[chunk]
                won = wins[:, np.maximum(which - contests.offsets[start], 0)] * (which >= 0)
                stray = slips / pooled.sizes[pooled.tableau[chunk]]
                hit = (1 - slips) / contests.ties[which] + stray
                parts.append(solver.mean(quantity(won, hit, stray)))
            return np.hstack(parts)

        solver, n = self._solver, pooled.n_tableaux
        if isinstance(exact := solver, Exact):
            wins = self._within_budget(lambda: exact.wins(None if own else contests))
            if wins is not None:
                return average(exact, wins, 0, n)[0, candidate], None
            solver = self._drawn
        runs = pairwise([*range(0, n, _TABLEAUX_AT_ONCE), n])
        parts = [average(solver, solver.wins(contests.take(*run)), *run) for run in runs]
        mean, error = np.hstack(parts)[:, candidate]
        return mean, error

    @cached_property
    def _drawn(self) -> Particles:
        assert isinstance(self._solver, Exact)
        islands, size = _DRAWS
        return Particles(
            *self._solver.draw(islands * size, self._rng(5)), np.full(islands, 1 / islands)
        )

    def __repr__(self) -> str:
        kind = "exact" if self.exact else "estimated by sampling"
        return f"Posterior ({kind}), log evidence {self.log_evidence!r}, of\n{self.model!r}"


def _next_token(wins: Floats, hit: Floats, miss: Floats) -> Floats:
    return wins * hit + (1 - wins) * miss


def _inverse(wins: Floats, hit: Floats, miss: Floats) -> Floats:
    return wins / hit + (1 - wins) / miss
