"""Winners that no ranking produces, and candidates that no grammar separates."""

from collections.abc import Sequence

import numpy as np

from bayesot.checks.findings import Finding, abridge
from bayesot.prose import listing, plural
from bayesot.ranking import ercs
from bayesot.tableaux import Distinct, Ints, Tableaux, factorize

_FEW = 24


def bounded_winners(data: Tableaux, distinct: Distinct, profile: Ints) -> list[Finding]:
    """Find observed candidates that win under no ranking, the most frequent first."""
    pooled = distinct.data
    asked = pooled.counts[pooled.forms] > 0
    # Judging a whole tableau costs the square of its size, and one candidate only its size.
    together = _FEW * np.add.reduceat(asked, pooled.offsets[:-1]) > pooled.sizes
    possible = np.zeros(pooled.n_candidates)
    if together.any():
        possible[together[pooled.tableau]] = ~ercs.bounded(pooled.take(together))
    for row in np.flatnonzero(asked & ~together[pooled.tableau]).tolist():
        rivals = pooled.violations[slice(*pooled.offsets[pooled.tableau[row] :][:2])]
        possible[row] = ercs.rcd(ercs.compare(pooled.violations[row], rivals)) is not None
    # A form is bounded only if all of its parses are.
    hopeless = np.bincount(pooled.forms, possible, len(possible)) == 0
    rows, tokens = _cases(data, profile, hopeless[distinct.candidate] & (data.counts > 0))

    def names(cases: Sequence[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return _names(data, rows[list(cases)])

    def explain(case: int) -> Finding:
        row = int(rows[case])
        inputs, candidates = names([case])
        amount = f"{tokens[case]:.3g}" if data.proportions else plural(tokens[case], "token")
        if data.parses is not None:
            reason = "each of its parses is harmonically bounded"
        else:
            rivals = [data.candidates[rival] for rival in ercs.bounding(data, row)]
            manner = "collectively" if len(rivals) > 1 else "harmonically"
            reason = f"it is {manner} bounded by {listing(rivals)}"
        sentence = (
            f"{listing(candidates)} is observed for {listing(inputs)} ({amount}), but {reason}."
        )
        return Finding("bounded", sentence, (), inputs, candidates)

    return abridge("bounded", np.argsort(-tokens, kind="stable").tolist(), explain, names)


def ties(data: Tableaux, profile: Ints) -> list[Finding]:
    """Find outputs of one input with the same violations, the most unevenly observed first."""
    key = data.tableau * data.n_candidates + profile
    _, group, sizes = np.unique(key, return_inverse=True, return_counts=True)
    rows, tokens = _cases(data, profile, sizes[group] > 1)
    order = np.argsort(group[rows], kind="stable")
    rows, tokens = rows[order], tokens[order]
    if not rows.size:
        return []
    starts = np.flatnonzero(np.diff(group[rows], prepend=-1))
    ends = np.append(starts[1:], len(rows))

    def spread(values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)

    # Parses of one form may tie freely.
    cases = np.flatnonzero(spread(data.forms[rows]))
    cases = cases[np.argsort(-spread(tokens)[cases], kind="stable")]

    def names(chosen: Sequence[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return _names(data, np.concatenate([rows[starts[c] : ends[c]] for c in chosen]))

    def explain(case: int) -> Finding:
        inputs, candidates = names([case])
        own = slice(starts[case], ends[case])
        labels = candidates if data.parses is None else [data.parses[row] for row in rows[own]]
        what = "The candidates" if data.parses is None else "The parses"
        sentence = f"{what} {listing(labels)} of {listing(inputs)} have the same violations"
        if data.parses is None and np.ptp(tokens[own]):
            observed = ", ".join(f"{count:,.10g}" for count in tokens[own][:7])
            sentence += f", yet their frequencies differ ({observed})"
        return Finding("tied", sentence + ".", (), inputs[:1], candidates)

    return abridge("tied", cases.tolist(), explain, names)


def profiles(distinct: Distinct) -> Ints:
    """For each candidate, return the first row of its pooled tableau that has its violations."""
    pooled = distinct.data
    rows = pooled.violations.view(f"V{pooled.violations.strides[0]}").ravel().tolist()
    key = pooled.tableau * len(rows) + factorize(rows)[1]
    _, first, inverse = np.unique(key, return_index=True, return_inverse=True)
    return first[inverse][distinct.candidate]


def _cases(data: Tableaux, profile: Ints, mask: np.ndarray) -> tuple[Ints, np.ndarray]:
    """Return the marked rows and their counts, merging the repeated trials of an input."""
    rows = np.flatnonzero(mask)
    inputs, candidates = _names(data, rows)
    _, case = factorize(zip(inputs, candidates, profile[rows].tolist(), strict=True))
    return rows[np.unique(case, return_index=True)[1]], np.bincount(case, data.counts[rows])


def _names(data: Tableaux, rows: Ints) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the input and the output of each row."""
    return (
        tuple(data.inputs[t] for t in data.tableau[rows].tolist()),
        tuple(data.candidates[row] for row in rows.tolist()),
    )
