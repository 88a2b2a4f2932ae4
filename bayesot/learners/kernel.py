"""The compiled driver: grammars that choose an output, and rules that step after an error."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.random import Generator
from numpy.typing import NDArray

from bayesot.compiled import compiled
from bayesot.tableaux import Floats, Ints, Tableaux

RANKED, HARMONIC, MAXENT = range(3)
SYMMETRIC, GRADIENT, MAGRI, DEMOTION = range(4)
# The rows of a tally: the sums of steps, of their squares, and of what the errors called for.
STEP, SQUARE, NEED = range(3)
# Values closer than this are tied, whatever rounding has done to them.
TIE = 1e-9

Bits = NDArray[np.uint64]
ONE = np.uint64(1)

# Nothing here allocates, and counting references to arrays would take most of the time.
_kernel = compiled(nogil=True, error_model="numpy", _nrt=False)


class Tables(NamedTuple):
    """Distinct tableaux, laid out for evaluation. Each ``*_at`` holds offsets."""

    row_at: Ints
    tableau: Ints
    violations: Floats
    twin: Ints  # The first row of the tableau with the same violations.
    active_at: Ints
    active: Ints  # The constraints on which each tableau's rows differ.
    word_at: Ints
    everyone: Bits  # Each tableau's rows as bits, without their twins.
    best: Bits  # (word, constraint): the rows with no violation.
    mark_at: Ints
    mark_column: Ints
    mark: Floats  # Each row's violations that are not 0.


class Rule(NamedTuple):
    """A learner in numbers. With an empty schedule it tallies its steps but takes none."""

    grammar: int
    update: int
    noise: float
    schedule: Floats
    scale: Floats
    pairs: Ints  # A priori (above, below), from the top.
    gap: float


class State(NamedTuple):
    """What one run changes, and its scratch space."""

    values: Floats
    errors: Ints
    tally: Floats
    said: Ints  # How often each row was produced.
    noisy: Floats
    step: Floats
    penalty: Floats
    alive: Bits


def tabulate(data: Tableaux) -> Tables:
    """Lay out the tableaux that `Tableaux.distinct` gave."""
    violations, starts = data.violations, data.offsets[:-1]
    rows = np.arange(data.n_candidates)
    place = rows - starts[data.tableau]
    fresh = (place == 0) | np.append(True, (violations[1:] != violations[:-1]).any(axis=1))
    bit, words = ONE << (place % 64).astype(np.uint64), np.flatnonzero(place % 64 == 0)
    marked = violations > 0
    tableau, active = np.nonzero(np.logical_or.reduceat(marked, starts))
    row, column = np.nonzero(marked)
    return Tables(
        row_at=data.offsets,
        tableau=data.tableau,
        violations=violations,
        twin=np.maximum.accumulate(rows * fresh),
        active_at=tableau.searchsorted(np.arange(data.n_tableaux + 1)),
        active=active.copy(),
        word_at=words.searchsorted(data.offsets),
        everyone=np.bitwise_or.reduceat(bit * fresh, words),
        best=np.bitwise_or.reduceat(bit[:, None] * ~marked, words),
        mark_at=row.searchsorted(np.arange(data.n_candidates + 1)),
        mark_column=column.copy(),
        mark=violations[marked],
    )


def start(tables: Tables, values: Floats) -> State:
    """Return the state of a learner that has seen nothing."""
    n, k = tables.violations.shape
    return State(
        values=np.array(values, float),
        errors=np.zeros(1, np.int64),
        tally=np.zeros((3, k)),
        said=np.zeros(n, np.int64),
        noisy=np.zeros(k),
        step=np.zeros(k),
        penalty=np.zeros(n),
        alive=np.zeros(len(tables.everyone), np.uint64),
    )


@_kernel
def advance(
    tables: Tables,
    rule: Rule,
    state: State,
    rng: Generator,
    tokens: Ints,
    seen: int,
    trials: int,
    marks: Ints,
    values: Floats,
    errors: Ints,
) -> None:
    """Learn from `tokens`, which follow `seen` of the `trials`, and record the state at `marks`."""
    m = 0
    for i in range(len(tokens)):
        token = tokens[i]
        t = tables.tableau[token]
        active = tables.active[tables.active_at[t] : tables.active_at[t + 1]]
        for j in active:
            state.noisy[j] = state.values[j]
            if rule.noise > 0:
                state.noisy[j] += rule.noise * rng.standard_normal()
        if rule.grammar == RANKED:
            output = _optimal(tables, state, t, active)
        else:
            output = _harmonic(tables, state, t, rule.grammar == MAXENT, rng)
        state.said[output] += 1
        if tables.twin[output] != tables.twin[token]:
            state.errors[0] += 1
            _step(rule, state, active, tables.violations[output], tables.violations[token])
            _take(rule, state, active, (seen + i) * len(rule.schedule) // trials)
        if m < len(marks) and marks[m] == seen + i + 1:
            for j in range(len(state.values)):
                values[m, j] = state.values[j]
            errors[m] = state.errors[0]
            m += 1


@_kernel
def _optimal(tables: Tables, state: State, t: int, active: Ints) -> int:
    """Let the constraints strike out rows, from the highest down, until one row is left."""
    first, last, alive = tables.word_at[t], tables.word_at[t + 1], state.alive
    waiting = state.step[: len(active)]
    for a in range(len(active)):
        waiting[a] = state.noisy[active[a]]
    for w in range(first, last):
        alive[w] = tables.everyone[w]
    base = tables.row_at[t] - 64 * first
    while first + 1 < last or alive[first] & (alive[first] - ONE):
        top, highest = 0, waiting[0]
        for a in range(1, len(waiting)):
            if waiting[a] > highest:
                top, highest = a, waiting[a]
        waiting[top] = -np.inf
        j = active[top]
        spotless = np.uint64(0)
        for w in range(first, last):
            spotless |= alive[w] & tables.best[w, j]
        if spotless:
            for w in range(first, last):
                alive[w] &= tables.best[w, j]
        else:
            _keep_fewest(tables.violations, j, alive, first, last, base)
        while not alive[first]:
            first += 1
        while not alive[last - 1]:
            last -= 1
    return base + 64 * first + np.int64(trailing_zeros(alive[first]))


@_kernel
def _keep_fewest(violations: Floats, j: int, alive: Bits, first: int, last: int, base: int) -> None:
    fewest, since = np.inf, first
    for w in range(first, last):
        left, kept = alive[w], np.uint64(0)
        while left:
            place = trailing_zeros(left)
            left &= left - ONE
            marks = violations[base + 64 * w + np.int64(place), j]
            if marks < fewest:
                fewest, since, kept = marks, w, np.uint64(0)
            if marks == fewest:
                kept |= ONE << place
        alive[w] = kept
    for w in range(first, since):
        alive[w] = 0


@_kernel
def _harmonic(tables: Tables, state: State, t: int, softmax: bool, rng: Generator) -> int:
    """Draw a row from the softmax of the harmonies, or from among the most harmonic."""
    first, last, penalty = tables.row_at[t], tables.row_at[t + 1], state.penalty
    least = np.inf
    for row in range(first, last):
        total = 0.0
        for i in range(tables.mark_at[row], tables.mark_at[row + 1]):
            total += max(state.noisy[tables.mark_column[i]], 0.0) * tables.mark[i]
        penalty[row] = total
        least = min(least, total)
    total = 0.0
    for row in range(first, last):
        behind = penalty[row] - least
        if behind <= TIE:
            total += 1.0
        elif softmax and behind < 40:  # Smaller chances are lost in rounding.
            total += np.exp(-behind)
        penalty[row] = total
    drawn, row = rng.random() * total, first
    while penalty[row] <= drawn:
        row += 1
    return row


@_kernel
def _step(rule: Rule, state: State, active: Ints, output: Floats, token: Floats) -> None:
    """Find the step for one error, at plasticity 1, and tally what the error called for."""
    step, height = state.step, state.values if rule.update == DEMOTION else state.noisy
    winner, loser, promoted = -1, -1, 0
    for j in active:
        step[j] = output[j] - token[j]
        if step[j] > 0:
            promoted += 1
            winner = j if winner < 0 or height[j] > height[winner] else winner
        elif step[j] < 0:
            loser = j if loser < 0 or height[j] > height[loser] else loser
    if rule.grammar != RANKED:
        for j in active:
            state.tally[NEED, j] += step[j] * (state.values[j] > 0)
    elif winner >= 0:
        state.tally[NEED, winner] += 1
        state.tally[NEED, loser] -= 1

    if rule.update == SYMMETRIC:
        for j in active:
            step[j] = np.sign(step[j])
    elif rule.update != GRADIENT and (winner < 0 or loser < 0):
        for j in active:  # With nothing to demote, or nothing to demote it below.
            step[j] = step[j] > 0
    elif rule.update == DEMOTION:
        for j in active:
            step[j] = min(height[winner] - 1 - height[j], 0.0) if step[j] < 0 else 0.0
    elif rule.update == MAGRI:
        # Weights can gang up, so that no loser-preferrer is undominated. The highest then falls.
        bar, demoted = min(height[winner], height[loser]), 0
        for j in active:
            demoted += step[j] < 0 and height[j] >= bar
        for j in active:
            if step[j] > 0:
                step[j] = demoted / (promoted + 1)
            else:
                step[j] = -1.0 if step[j] < 0 and height[j] >= bar else 0.0


@_kernel
def _take(rule: Rule, state: State, active: Ints, stage: int) -> None:
    """Take the step that `_step` found, at the plasticity of a stage of the schedule."""
    stages = len(rule.schedule)
    plasticity = rule.schedule[stage] if stages else 1.0
    for j in active:
        move = plasticity * rule.scale[j] * state.step[j]
        state.tally[STEP, j] += move
        state.tally[SQUARE, j] += move * move
        if stages:
            state.values[j] += move
            if rule.grammar != RANKED:
                state.values[j] = max(state.values[j], 0.0)
    if stages and len(rule.pairs):
        separate(rule, state.values)


@_kernel
def separate(rule: Rule, values: Floats) -> None:
    """Restore the a priori rankings.

    A pair that is too close shares the correction, so that a step counts the same whichever of
    the two it moved. What is then left is pushed down the hierarchy, and weights back up from 0.
    """
    pairs = rule.pairs
    for share in (0.5, 0.0):
        for p in range(len(pairs)):
            above, below = pairs[p, 0], pairs[p, 1]
            short = values[below] + rule.gap - values[above]
            if short > 0:
                values[above] += share * short
                values[below] = values[above] - rule.gap
    if rule.grammar != RANKED:
        for p in range(len(pairs) - 1, -1, -1):
            above, below = pairs[p, 0], pairs[p, 1]
            values[below] = max(values[below], 0.0)
            values[above] = max(values[above], values[below] + rule.gap)


@_kernel
def first_win(tables: Tables, ranked: bool, values: Floats, row: int) -> int:
    """Return the first of the `values` under which, without noise, `row` beats every rival."""
    t = tables.tableau[row]
    active = tables.active[tables.active_at[t] : tables.active_at[t + 1]]
    violations, size, rival = tables.violations, tables.row_at[t + 1] - tables.row_at[t], row
    for i in range(len(values)):
        beaten = 0
        while beaten < size:  # The rival that stood last time is the likeliest to stand again.
            if tables.twin[rival] != tables.twin[row]:
                margin, winner, loser = 0.0, -np.inf, -np.inf
                for j in active:
                    difference = violations[rival, j] - violations[row, j]
                    margin += difference * values[i, j]
                    if difference > 0:
                        winner = max(winner, values[i, j])
                    elif difference < 0:
                        loser = max(loser, values[i, j])
                if (winner - loser if ranked else margin) <= TIE:
                    break
            beaten += 1
            rival = rival + 1 if rival + 1 < tables.row_at[t + 1] else tables.row_at[t]
        if beaten == size:
            return i
    return -1
