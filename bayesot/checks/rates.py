"""Inputs that every grammar treats alike, and that the data do not.

Each candidate of each such input is set against its counterparts in the others by Fisher's exact
test. Tarone's form of the Bonferroni correction bounds the chance of any false alarm in the data.
"""

from collections.abc import Sequence

import numpy as np

from bayesot.checks.findings import Finding, abridge
from bayesot.prose import listing, plural
from bayesot.ranking.ercs import Mask
from bayesot.tableaux import Distinct, Floats, Ints, Tableaux

FALSE_ALARMS = 0.01
# With enough tokens any difference is significant, so it must also be large enough to matter.
MIN_ODDS_RATIO = 1.25
# Proportions allow no test, and are reported from this difference.
MIN_DIFFERENCE = 0.1


def unequal_rates(data: Tableaux, distinct: Distinct, profile: Ints) -> list[Finding]:
    """Find sets of equivalent inputs whose rates clearly differ, the clearest first."""
    pooled = distinct.data
    # Tied candidates have no particular counterparts, so they count as one.
    column = profile if data.parses is None else distinct.candidate
    labels, word = data.factor("input")
    units, unit = np.unique(distinct.tableau * len(labels) + word, return_inverse=True)
    _, rows, cell = np.unique(
        unit[data.tableau] * pooled.n_candidates + column, return_index=True, return_inverse=True
    )
    group = distinct.tableau[data.tableau[rows]]
    tokens = np.bincount(unit, data.totals)
    x, n = np.bincount(cell, data.counts), tokens[unit[data.tableau[rows]]]
    y, m = np.bincount(column, data.counts)[column[rows]] - x, pooled.totals[group] - n
    observed = units[tokens > 0]
    shared = np.bincount(observed // len(labels), minlength=pooled.n_tableaux) > 1
    kept = (n > 0) & shared[group]
    rows, group, x, n, y, m = (values[kept] for values in (rows, group, x, n, y, m))
    if not rows.size:
        return []
    if data.proportions:
        strength = np.abs(x / n - y / m)
        clear = strength > MIN_DIFFERENCE - 1e-9
    else:
        strength, clear = _test(x, n, y, m)
    cells = np.flatnonzero(clear)
    cells = cells[np.argsort(-strength[cells].round(9), kind="stable")]
    cells = cells[np.sort(np.unique(group[cells], return_index=True)[1])]

    def names(chosen: Sequence[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        picked = rows[list(chosen)]
        inputs = tuple(data.inputs[t] for t in data.tableau[picked])
        return inputs, tuple(data.candidates[row] for row in picked)

    def explain(c: int) -> Finding:
        (own,), candidates = names([c])
        start, stop = np.searchsorted(observed, np.array([group[c], group[c] + 1]) * len(labels))
        others = [labels[i] for i in observed[start:stop] % len(labels) if labels[i] != own]
        here, there = (
            f"{part / whole:.{1 if abs(x[c] / n[c] - y[c] / m[c]) < 0.05 else 0}%}"
            + ("" if data.proportions else f" of {plural(whole, 'token')}")
            for part, whole in ((x[c], n[c]), (y[c], m[c]))
        )
        sentence = (
            f'"{own}" has the same violation differences as {listing(others, 3)}, but '
            f"{listing(candidates)} takes {here} and its "
            f"{'counterparts take' if others[1:] else 'counterpart takes'} {there}."
        )
        return Finding("rates", sentence, (), (own, *others), candidates)

    return abridge("rates", cells.tolist(), explain, names)


def _test(x: Floats, n: Floats, y: Floats, m: Floats) -> tuple[Floats, Mask]:
    """Compare x of n with y of m. Return minus the log p-value, and whether the two differ."""
    hits = x + y
    log_p = _log_p(x, n, y, m)
    # A test that no outcome could make significant, as with one token, need not be paid for.
    best = np.minimum(
        *(_log_p(end, n, hits - end, m) for end in (np.maximum(hits - m, 0), np.minimum(hits, n)))
    )
    levels = np.log(FALSE_ALARMS / np.arange(1, len(x) + 1))
    able = np.searchsorted(np.sort(best), levels, side="right")
    level = levels[np.argmax(able <= np.arange(1, len(x) + 1))]
    odds = np.sort([x * (m - y), y * (n - x)], axis=0)
    return -log_p, (log_p <= level) & (odds[1] >= MIN_ODDS_RATIO * odds[0])


def _log_p(x: Floats, n: Floats, y: Floats, m: Floats) -> Floats:
    """Bound twice the smaller hypergeometric tail from above, by a geometric series.

    The terms of a tail fall ever faster, so the bound is tight wherever the tail is small.
    """
    from scipy.special import gammaln

    def choose(whole: Floats, part: Floats) -> Floats:
        return gammaln(whole + 1) - gammaln(part + 1) - gammaln(whole - part + 1)

    ratio = np.minimum((n - x) * y / ((x + 1) * (m - y + 1)), (m - y) * x / ((y + 1) * (n - x + 1)))
    first = choose(n, x) + choose(m, y) - choose(n + m, x + y)
    return np.minimum(np.log(2) + first - np.log1p(-ratio), 0)
