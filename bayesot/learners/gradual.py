"""Run the learners whose whole state is one value for each constraint: the GLA, SGA and EDCD."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from bayesot.errors import LimitError, ModelError, locate
from bayesot.learners import kernel
from bayesot.learners.descriptions import EDCD, GLA, SCHEDULE
from bayesot.learners.tokens import BLOCK, Source
from bayesot.priors.rankings import Flat
from bayesot.ranking import ercs
from bayesot.tableaux import Floats, Ints, Tableaux

# Operations in one call of the kernel, between which Python can notice Ctrl-C.
_SLICE = 200_000_000
# With larger violations, a harmony could overflow.
_LARGEST = 1e50
# Steps that cancel sum to about their root sum of squares. This many times that is a trend.
_TREND = 6.0
# A trend serves a purpose if its cosine with what the errors call for is above this.
_PURPOSE = 0.1
# With fewer errors than this, a learner that still moves is only widening its margins.
_NEGLIGIBLE = 0.001
# A learner at rest has mastered categorical data if it errs no more often than this.
_RARE = 0.01
# Fewer trials, or errors, than this could not have shown a trend.
_ENOUGH = 100
# Learning that widens a margin slows down, and in half a run adds fewer noise deviations than this.
_FAR = 5.0
# The chance that runs which wander at random seem to agree on a direction.
_CHANCE = 0.001


class Gradual:
    """A learner, laid out for some tableaux."""

    def __init__(self, learner: GLA | EDCD, data: Tableaux) -> None:
        if data.violations.max() > _LARGEST:
            raise LimitError(f"A learner takes violations of up to {_LARGEST:g}. Scale them down.")
        self.learner = learner
        self.distinct = data.distinct()
        self.tables = kernel.tabulate(self.distinct.data)
        self.rule, self.initial = _compile(learner, data.constraints, self.tables)
        k = len(data.constraints)
        cost = (int(data.sizes.max()) + k + 50) * k + 3 * len(self.rule.pairs)
        self.block = int(np.clip(_SLICE // cost, 1, BLOCK))

    def run(self, source: Source, run: int, marks: Ints) -> dict[str, Any]:
        """Learn once. Return the state after each of `marks` trials, and the verdict on the end.

        ``travel`` is for `drift_together`: how far the values moved in the second half of the
        learning, and what the errors there called for.
        """
        values = np.tile(self.initial, (len(marks), 1))
        errors = np.zeros(len(marks), np.int64)
        state, rng = kernel.start(self.tables, self.initial), source.generator(run)
        half, late, seen = self._halfway(source.trials), source.trials * 3 // 4, 0
        before, travel = (state.values.copy(), 0), np.zeros((2, len(self.initial)))
        for block in source.blocks(run, self.block):
            cuts = [at - seen for at in sorted({half, late}) if 0 < at - seen < len(block)]
            for tokens in np.split(block, cuts):
                if seen == half:
                    travel -= state.values, state.tally[kernel.NEED]
                if seen == late:
                    before = state.values.copy(), int(state.errors[0])
                    travel[1] += state.tally[kernel.NEED] * (half <= late)
                    state.tally[:] = 0
                due = slice(*marks.searchsorted([seen, seen + len(tokens)], "right"))
                kernel.advance(
                    *(self.tables, self.rule, state, rng, self.distinct.candidate[tokens]),
                    *(seen, source.trials, marks[due], values[due], errors[due]),
                )
                seen += len(tokens)
        if isinstance(self.learner, EDCD):
            converged, drifting = self._judge_strata(state.values, self._ercs(source, run))
        else:
            moved, erred = state.values - before[0], int(state.errors[0]) - before[1]
            converged, drifting = self._judge(moved, state.tally, erred, source.trials - late)
            if converged and erred > _RARE * (source.trials - late):
                # Errors can rightly go on only where the data vary.
                converged = erred >= _ENOUGH and ercs.rcd(self._ercs(source, run)) is None
        travel += state.values, state.tally[kernel.NEED]
        verdict = {"converged": converged, "drifting": drifting, "travel": travel}
        return {"value": values, "errors": errors, **verdict}

    def _halfway(self, trials: int) -> int:
        """Return the trial by which half of all the plasticity has been spent."""
        spent = np.append(0, self.rule.schedule.cumsum())
        half = np.interp(spent[-1] / 2, spent, np.linspace(0, trials, len(spent)))
        return min(int(half), trials - 1)

    def drift_together(self, travel: Floats) -> bool:
        """Say whether the runs share a drift that the jitter hides in any one of them."""
        moved, runs = travel[:, 0], len(travel)
        mean = moved.mean(axis=0)
        far = np.abs(mean) > _FAR * max(self.rule.noise, 1)
        if isinstance(self.learner, EDCD) or runs < 2 or not far.any():
            return False
        from scipy.special import stdtrit

        doubt = stdtrit(runs - 1, 1 - _CHANCE / 2) * moved.std(axis=0, ddof=1) / np.sqrt(runs)
        return (np.abs(mean) > doubt)[far].any() and self._idle(mean, travel[:, 1].sum(axis=0))

    def _judge(self, moved: Floats, tally: Floats, errors: int, trials: int) -> tuple[bool, bool]:
        """Say from the last quarter of a run whether its values settled, and whether they drift."""
        squares, linked = tally[kernel.SQUARE].copy(), np.unique(self.rule.pairs)
        squares[linked] = squares[linked].sum()  # Constraints ranked a priori drag each other.
        if (np.abs(moved) <= _TREND * np.sqrt(squares)).all():
            return trials >= _ENOUGH, False
        if self._idle(moved, tally[kernel.NEED]):
            return False, True
        return errors < _NEGLIGIBLE * trials, False

    def _idle(self, moved: Floats, need: Floats) -> bool:
        """Say whether a trend does nothing to mend the errors."""
        # Gradient steps on weights always serve their errors, so they stay within bounds unless
        # the errors die out. Other rules can push values along for ever to no effect.
        if self.rule.grammar != kernel.RANKED and self.rule.update == kernel.GRADIENT:
            return False
        return bool(moved @ need <= _PURPOSE * np.linalg.norm(moved) * np.linalg.norm(need))

    @staticmethod
    def _judge_strata(values: Floats, conditions: ercs.ERCs) -> tuple[bool, bool]:
        top = [np.where(conditions == side, values, -np.inf).max(axis=1) for side in (1, -1)]
        converged = bool((top[0] > top[1]).all())
        # An ERC with no W moves nothing, and any other conflict demotes for ever.
        return converged, not converged and ercs.rcd(conditions[top[0] > -np.inf]) is None

    def _ercs(self, source: Source, run: int) -> ercs.ERCs:
        pooled, _, candidate = self.distinct
        return ercs.extract(pooled.with_counts(np.bincount(candidate, source.counts(run)))).ercs

    def first_wins(self, source: Source, run: int, targets: Ints) -> Floats:
        """Replay a run, and return the trial after which each target first wins without noise."""
        rows, back = np.unique(self.distinct.candidate[targets], return_inverse=True)
        found = np.full(len(rows), np.nan)
        for trials, values in self._changes(source, run):
            for i in np.flatnonzero(np.isnan(found)):
                ranked = self.rule.grammar == kernel.RANKED
                if (at := kernel.first_win(self.tables, ranked, values, rows[i])) >= 0:
                    found[i] = trials[at]
            if not np.isnan(found).any():
                break
        return found[back]

    def _changes(self, source: Source, run: int) -> Iterator[tuple[Ints, Floats]]:
        """Yield the first values and those after each error, with their trials, in blocks."""
        yield np.zeros(1, np.int64), self.initial[None]
        state, rng = kernel.start(self.tables, self.initial), source.generator(run)
        seen = 0
        for tokens in source.blocks(run, min(self.block, 4096)):
            marks, before = seen + 1 + np.arange(len(tokens)), state.errors[0]
            values, errors = np.empty((len(marks), len(self.initial))), np.empty_like(marks)
            kernel.advance(
                *(self.tables, self.rule, state, rng, self.distinct.candidate[tokens]),
                *(seen, source.trials, marks, values, errors),
            )
            seen += len(tokens)
            erred = np.diff(errors, prepend=before) > 0
            yield marks[erred], values[erred]

    def rehearse(self, values: Floats, rows: Ints, rng: np.random.Generator) -> kernel.State:
        """Tally the outputs and steps of a learner held at `values`, on rows of `distinct`."""
        rule, state = self.rule._replace(schedule=np.empty(0)), kernel.start(self.tables, values)
        none = np.empty(0, np.int64)
        for tokens in np.split(rows, range(self.block, len(rows), self.block)):
            kernel.advance(self.tables, rule, state, rng, tokens, 0, 1, none, state.tally, none)
        return state


def _compile(
    learner: GLA | EDCD, constraints: Sequence[str], tables: kernel.Tables
) -> tuple[kernel.Rule, Floats]:
    """Return a learner's rule and its initial values."""
    k = len(constraints)
    if isinstance(learner, EDCD):
        # Noise far smaller than a stratum orders each stratum at random.
        free = np.empty((0, 2), np.int64)
        rule = kernel.Rule(kernel.RANKED, kernel.DEMOTION, 1e-3, np.ones(1), np.ones(k), free, 0.0)
        return rule, np.zeros(k)

    grammars = {"stochastic-ot": kernel.RANKED, "maxent": kernel.MAXENT}
    updates = {"symmetric": kernel.SYMMETRIC, "sga": kernel.GRADIENT, "magri": kernel.MAGRI}
    scale = np.ones(k)
    if learner.plasticity is None and learner.update == "sga":
        # A step then changes a harmony (MaxEnt) or a value (the others) by about the plasticity.
        times = np.bincount(tables.mark_column, minlength=k)
        squares = np.bincount(tables.mark_column, tables.mark**2, k)
        np.divide(times, squares, out=scale, where=squares > _LARGEST**-2)
        scale **= 1 if learner.grammar == "maxent" else 0.5
    rule = kernel.Rule(
        grammar=grammars.get(learner.grammar, kernel.HARMONIC),
        update=updates[str(learner.update)],
        # Without noise, tied ranking values are still ordered at random.
        noise=learner.noise or (0.0 if learner.weighted else kernel.TIE),
        schedule=np.array(learner.plasticity or SCHEDULE, float, ndmin=1),
        scale=scale,
        pairs=_from_the_top(learner, constraints),
        gap=(0.0 if learner.weighted else 20.0) if learner.gap is None else learner.gap,
    )
    initial = np.full(k, 0.0 if learner.weighted else 100.0)
    if isinstance(learner.initial, Mapping):
        initial[locate(learner.initial, constraints)] = list(learner.initial.values())
    elif learner.initial is not None:
        initial[:] = learner.initial
    if len(rule.pairs):
        kernel.separate(rule, initial)
    return rule, initial


def _from_the_top(learner: GLA, constraints: Sequence[str]) -> Ints:
    """Return the a priori pairs, each after all the pairs that can push its upper member down."""
    pairs = Flat(a_priori=learner.a_priori).fixed_pairs(constraints)
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for above, below in pairs:
        sorter.add(below, above)
    try:
        depth = {j: i for i, j in enumerate(sorter.static_order())}
    except CycleError as error:
        circle = " >> ".join(constraints[j] for j in error.args[1])
        raise ModelError(f"The a priori rankings go in a circle: {circle}. Drop one.") from None
    return np.array(sorted(pairs, key=lambda pair: depth[pair[0]]), np.int64).reshape(-1, 2)
