"""Elementary ranking conditions, their consistency, and harmonic bounding.

A set of ERCs is an int8 array (ERC, constraint): 1 is W, where the winner has fewer violations,
-1 is L and 0 is e. A ranking satisfies an ERC when some W outranks every L.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bayesot.errors import DataError
from bayesot.tableaux import Floats, Ints, Tableaux

ERCs = NDArray[np.int8]
Mask = NDArray[np.bool_]

_LETTERS = {"W": 1, "L": -1, "E": 0}
_CHUNK = 4_000_000  # Comparisons held in memory at once.
_STRONG = 128  # Rivals that the candidates of a large tableau meet first.


class Comparisons(NamedTuple):
    """ERCs, with the rows of the winner and the loser behind each."""

    ercs: ERCs
    winner: Ints
    loser: Ints


def parse(strings: Iterable[str]) -> ERCs:
    """Read ERCs such as ``"WLe"``, in either case, with or without spaces."""
    rows: list[list[int]] = []
    for number, text in enumerate([strings] if isinstance(strings, str) else strings, 1):
        letters = "".join(str(text).split()).upper()
        if not letters or not _LETTERS.keys() >= set(letters):
            raise DataError(f"ERC {number} is {text!r}. Write it with W, L and e only.", number - 1)
        if rows and len(letters) != len(rows[0]):
            raise DataError(
                f"ERC {number} has {len(letters)} letters and the first has {len(rows[0])}. "
                "Each needs one letter for every constraint.",
                number - 1,
            )
        rows.append([_LETTERS[letter] for letter in letters])
    if not rows:
        raise DataError("There are no ERCs. For k free constraints, give one ERC of k e's.")
    return np.array(rows, np.int8)


def spell(ercs: ERCs) -> list[str]:
    """Write ERCs as strings of W, L and e."""
    return ["".join("eWL"[value] for value in row) for row in ercs.tolist()]


def describe(erc: ERCs, constraints: Sequence[str]) -> str:
    """Put one ERC in words, as in ``A or B >> C, D``."""
    wins, losses = (
        [constraints[j] for j in np.flatnonzero(erc == side).tolist()] for side in (1, -1)
    )
    if not wins:
        return f"no constraint prefers it, against {', '.join(losses)}"
    return f"{' or '.join(wins)} >> {', '.join(losses)}"


def as_tableaux(strings: Iterable[str], constraints: Sequence[str] | None = None) -> Tableaux:
    """Turn each ERC into a tableau with one observed winner and one loser.

    The constraints are named C1, C2 and so on, unless `constraints` names them.
    """
    ercs = parse(strings)
    violations = np.stack([ercs < 0, ercs > 0], axis=1)
    # An ERC of e's says nothing, whereas a tie would halve its winner's probability.
    kept = np.column_stack([np.ones(len(ercs), bool), ercs.any(axis=1)])
    loser = np.nonzero(kept)[1]
    return Tableaux(
        constraints=tuple(constraints or (f"C{j + 1}" for j in range(ercs.shape[1]))),
        inputs=tuple(f"ERC {i + 1}" for i in range(len(ercs))),
        offsets=np.append(0, np.cumsum(kept.sum(axis=1))),
        candidates=tuple(("winner", "loser")[i] for i in loser),
        violations=violations[kept].astype(float),
        counts=1.0 - loser,
    )


def compare(winner: Floats, losers: Floats) -> ERCs:
    """Return the ERCs under which the violations `winner` beat each row of `losers`."""
    return (winner < losers).view(np.int8) - (winner > losers).view(np.int8)


def extract(data: Tableaux) -> Comparisons:
    """Return ERCs that hold exactly when every observed candidate wins its tableau.

    A tableau's most frequent candidate is set against all its rivals, and any other observed
    candidate against that one. Tied candidates win together, and give no ERC.
    """
    data.require_overt("Optimality Theory")
    best = np.lexsort((-data.counts, data.tableau))[data.offsets[:-1]][data.tableau]
    rivals, seen = np.flatnonzero(data.counts[best]), np.flatnonzero(data.counts)
    seen = seen[best[seen] != seen]
    winner, loser = np.append(best[rivals], seen), np.append(rivals, best[seen])
    ercs = compare(data.violations[winner], data.violations[loser])
    differ = ercs.any(axis=1)
    return Comparisons(ercs[differ], winner[differ], loser[differ])


def rcd(ercs: ERCs) -> list[list[int]] | None:
    """Rank by Recursive Constraint Demotion (Tesar and Smolensky).

    Returns the strata of constraint indices, highest first, or None if no ranking satisfies the
    ERCs.
    """
    strata, residue = _demote(ercs)
    return None if residue.size else strata


def _demote(ercs: ERCs) -> tuple[list[list[int]], Ints]:
    """Return the strata that can be placed, and the ERCs that they leave unsatisfied."""
    open_ = np.flatnonzero((ercs < 0).any(axis=1))
    unplaced = np.ones(ercs.shape[1], bool)
    strata: list[list[int]] = []
    while True:
        rows = ercs[open_]
        stratum = np.flatnonzero(unplaced & ~(rows < 0).any(axis=0))
        if not stratum.size:
            return strata, open_
        strata.append(stratum.tolist())
        unplaced[stratum] = False
        open_ = open_[~rows[:, stratum].any(axis=1)]


def conflict(ercs: ERCs) -> list[int]:
    """Return ERCs that no ranking satisfies, though one does if any of them is left out.

    The list holds row indices, and is empty if the ERCs are consistent.
    """
    residue = _demote(ercs)[1]
    if not residue.size:
        return []
    residue = residue[np.argsort((ercs[residue] > 0).sum(axis=1), kind="stable")]
    if not (ercs[residue[0]] > 0).any():
        return [int(residue[0])]
    # One ERC against each unplaced constraint already keeps all of them from being placed.
    losing = ercs[residue] < 0
    chosen = np.unique(residue[losing.argmax(axis=0)[losing.any(axis=0)]])
    for row in chosen[::-1]:
        others = chosen[chosen != row]
        if (left := _demote(ercs[others])[1]).size:
            chosen = others[left]
    return chosen.tolist()


def bounded(data: Tableaux) -> Mask:
    """Mark the harmonically bounded candidates: those that win under no ranking."""
    result = np.zeros(data.n_candidates, bool)
    for size in np.unique(data.sizes[data.sizes > 1]):
        rows = data.offsets[:-1][data.sizes == size, None] + np.arange(size)
        if size <= 2 * _STRONG:
            step = max(1, _CHUNK // (size * size * len(data.constraints)))
            for block in np.split(rows, range(step, len(rows), step)):
                violations = data.violations[block]
                result[block] = _beaten(violations, violations)
        else:
            for tableau in rows:
                result[tableau] = ~contenders(data.violations[tableau])
    return result


def contenders(violations: Floats) -> Mask:
    """Mark the rows of one tableau that win under some ranking."""
    rows = np.argsort(violations.sum(axis=1), kind="stable")
    # Whatever beats every contender beats every candidate, so the bounded need not be met again.
    for limit in (_STRONG, None) if len(rows) > _STRONG else (None,):
        rivals = violations[None, rows[:limit]]
        step = max(1, _CHUNK // rivals.size)
        blocks = np.split(rows, range(step, len(rows), step))
        rows = np.concatenate([b[~_beaten(violations[None, b], rivals)[0]] for b in blocks])
    return np.bincount(rows, minlength=len(violations)) > 0


def bounding(data: Tableaux, row: int) -> list[int]:
    """Return rivals that together bound a candidate, none of them needless.

    One rival is simple bounding, several are collective bounding, and none means that the
    candidate can win.
    """
    start, stop = data.offsets[data.tableau[row] :][:2].tolist()
    return [start + i for i in conflict(compare(data.violations[row], data.violations[start:stop]))]


def _beaten(candidates: Floats, rivals: Floats) -> Mask:
    """Run RCD for every (tableau, candidate) at once, with the rivals as bits."""
    own = candidates.transpose(2, 0, 1)[..., None]
    other = np.ascontiguousarray(rivals.transpose(2, 0, 1))[:, :, None]
    wins, losses = (
        np.packbits(side, axis=-1).reshape(len(own), own[0].size, -1)
        for side in (own < other, own > other)
    )
    standing = np.bitwise_or.reduce(losses)
    while True:
        harmless = ~(losses & standing).any(axis=-1, keepdims=True)
        fallen = np.bitwise_or.reduce(wins * harmless) & standing
        if not fallen.any():
            return standing.any(axis=-1).reshape(candidates.shape[:2])
        standing ^= fallen
