"""Decide which rows of a table compete with each other."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from bayesot.formats.cells import Labels
from bayesot.formats.grid import Grid
from bayesot.tableaux import Floats, Ints

Mask = NDArray[np.bool_]


def encode(labels: Labels) -> Ints:
    """Number the distinct labels from zero, in order of appearance."""
    seen: dict[str, int] = {}
    first = np.fromiter(map(seen.setdefault, labels.tolist(), count()), np.int64, len(labels))
    return (np.cumsum(first == np.arange(len(first))) - 1)[first]


def pair(a: Ints, b: Ints) -> Ints:
    """Number the distinct pairs from zero."""
    return np.unique(a * (b.max() + 1) + b, return_inverse=True)[1]


def fill_down[T: np.generic](values: NDArray[T], given: Mask) -> NDArray[T]:
    """Carry each given value down to the rows that have none."""
    return values[np.maximum.accumulate(np.where(given, np.arange(len(values)), 0))]


def divides_tableaux(keys: Ints, forms: Ints, levels: Ints, known: bool) -> bool:
    """Tell whether a column sorts whole tableaux, rather than the candidates within them.

    No level may leave a candidate without its rivals. Unless the column is `known` to be a group,
    the levels of an input must also have candidates in common.
    """
    blocks, rivals = pair(keys, levels), pair(keys, forms)
    members = pair(blocks, forms)
    divided = _distinct(keys, blocks) > 1
    alone = (_distinct(blocks, members) == 1) & (_distinct(keys, rivals) > 1)
    shared = _distinct(keys, members) > _distinct(keys, rivals)
    if known:
        return not divided.any() or alone[divided].mean() < 0.5
    return not (divided & (alone | ~shared)).any()


def find_tableaux(
    grid: Grid, keys: Ints, labels: Labels, violations: Floats, stated: Mask, numbered: bool
) -> Ints:
    """Return for each row the first row of its tableau.

    Parameters
    ----------
    keys
        A code for each row's input with its groups.
    labels
        Each row's candidate with its parse.
    stated
        Where the input is written out. Blanks show where each tableau ends.
    numbered
        Whether the keys include a column that numbers the tableaux.
    """
    starts = np.append(True, keys[1:] != keys[:-1])
    closed = numbered or not stated.all()
    if closed and not numbered:
        again = np.flatnonzero(stated & ~starts)
        starts[again] = ~stated[again - 1] | (labels[again] == labels[again - 1])
        keys = np.cumsum(starts) - 1
    # In a tableau whose ends are given, candidates may sound alike if their violations differ.
    loose = not closed or (not numbered and (stated & ~starts).any())
    rows = slice(None) if loose else _tied(keys, violations)
    # Unequal hashes prove cheaply that no candidate is repeated, which is the usual case.
    hashes = np.fromiter(map(hash, labels[rows].tolist()), np.int64)
    if np.diff(np.sort(hashes ^ keys[rows])).all():
        first = _firsts(keys)
        if not closed and starts.sum() > keys.max() + 1:
            _check_gathered(grid, keys, labels, starts)
        return first

    # The nth appearance of a candidate belongs to the nth appearance of its input.
    forms = encode(labels)
    rivals = pair(keys, forms)
    order = np.argsort(rivals, kind="stable")
    repeats = np.bincount(rivals)
    nth = np.empty_like(order)
    nth[order] = np.arange(len(order)) - (np.cumsum(repeats) - repeats)[rivals[order]]
    trials = pair(keys, nth)
    first = _firsts(trials)
    most = np.zeros(keys.max() + 1, np.int64)
    np.maximum.at(most, keys, repeats[rivals])
    pieces = np.bincount(trials[np.append(True, trials[1:] != trials[:-1])])
    plain = (repeats[rivals] == most[keys]) & (pieces[trials] == 1) & (not closed)
    doubtful = np.flatnonzero(np.isin(keys, keys[~plain & (most[keys] > 1)]))
    if not doubtful.size:
        return first

    runs = np.cumsum(starts) - 1
    lone = (_distinct(runs, pair(runs, forms)) == 1) & (_distinct(keys, rivals) > 1)
    judge = _Judge(grid, forms, violations, runs, scattered=bool(lone.any()))
    doubtful = doubtful[np.argsort(keys[doubtful], kind="stable")]
    for rows in np.split(doubtful, np.flatnonzero(np.diff(keys[doubtful])) + 1):
        bounded = numbered or not stated[rows].all()
        for tableau in (judge.closed if bounded else judge.open)(rows.tolist()):
            first[tableau] = tableau[0]
    if judge.twins:
        grid.origin.note(
            f"In {len(judge.twins):,} of the tableaux a candidate is listed twice, first at "
            f"{grid.origin.unit} {grid.lines[min(judge.twins)]}. Both rows compete. "
            "If they are one candidate, add their counts in one row.",
            warn=judge.copied,
        )
    return first


def _check_gathered(grid: Grid, keys: Ints, labels: Labels, starts: Mask) -> None:
    """Refuse an input that returns with new rivals, in a table otherwise in order of input."""
    heads = np.flatnonzero(starts)
    pieces = np.bincount(keys[heads])
    whole = (np.diff(heads, append=len(keys)) > 1).all()
    if whole and (pieces == 1).mean() > 0.5 and (labels[1:] < labels[:-1]).any():
        raise grid.error(
            "This input has appeared before with other candidates. If all of them compete, move "
            "these rows up to the rest. If not, rename the input, or add a column 'tableau' that "
            "numbers the tableaux.",
            int(heads[_firsts(keys)[heads] != heads][0]),
        )
    grid.origin.note("Rows that share an input were gathered into one tableau.")


def _tied(keys: Ints, violations: Floats) -> Ints:
    """Return the rows that have the key and the violations of another, and perhaps a few more."""
    digest = keys.copy()
    for column in violations.view(np.int64).T:
        digest *= 1_000_003
        digest += column >> 40
    order = np.argsort(digest)
    same = np.diff(digest[order]) == 0
    return order[np.append(same, False) | np.append(False, same)]


class _Judge:
    """Divides the rows of one input in which a candidate comes more than once."""

    def __init__(
        self, grid: Grid, forms: Ints, violations: Floats, runs: Ints, scattered: bool
    ) -> None:
        self.grid, self.violations, self.scattered = grid, violations, scattered
        self.forms, self.runs = forms.tolist(), runs.tolist()
        self.twins: list[int] = []
        self.copied = False  # Twins with different violations are only homophones.

    def closed(self, rows: list[int]) -> list[list[int]]:
        """Divide rows that were given as one tableau, if they list it whole several times."""
        profiles = self._profiles(rows)
        if len({self.forms[row] for row in rows}) > 1 and len(trials := _deal(rows, profiles)) > 1:
            return trials
        if len(set(profiles)) < len(rows):
            self.twins.append(self._repeat(rows))
            self.copied = True
        return [rows]

    def open(self, rows: list[int]) -> list[list[int]]:
        """Divide rows that have only their input in common."""
        runs = _cut(rows, [self.runs[a] != self.runs[b] for a, b in pairwise(rows)])
        sets = [{self.forms[row] for row in run} for run in runs]
        blocks = min(map(len, sets)) > 1 and sum(map(len, sets)) > len(set().union(*sets))
        whole = _deal(rows, self._profiles(rows))
        clean = all(len(run) == len(forms) for run, forms in zip(runs, sets, strict=True))
        if blocks and (len(whole) < 2 or (clean and not self.scattered)):
            return [tableau for run in runs for tableau in self._run(run)]
        return self._run(rows)

    def _run(self, rows: list[int]) -> list[list[int]]:
        forms = [self.forms[row] for row in rows]
        if len(set(forms)) == len(forms):
            return [rows]
        # Trials may differ in their candidates or violations, if each begins with the same one.
        chunks = _cut(rows, [form == forms[0] for form in forms[1:]])
        chunked = len({self.runs[row] for row in rows}) == 1 and all(
            len({self.forms[row] for row in chunk}) == len(chunk) > 1 for chunk in chunks
        )
        trials = _deal(rows, self._profiles(rows))
        even = bool(_deal(rows, forms))
        if chunked and (even or not trials):
            return chunks
        if trials and even and len({self.forms[row] for row in trials[0]}) == len(trials[0]):
            return trials
        if trials and not even and not chunked:
            self.twins.append(self._repeat(trials[0]))
            return trials
        raise self.grid.error(
            "This candidate appears more than once for its input, and it is not clear which rows "
            "compete. Remove the row if it is a copy. Otherwise add a column 'tableau' that "
            "numbers the tableaux, or write each input only on the first row of its tableau.",
            self._repeat(rows),
        )

    def _profiles(self, rows: list[int]) -> list[Hashable]:
        return [(self.forms[row], (self.violations[row] + 0.0).tobytes()) for row in rows]

    def _repeat(self, rows: list[int]) -> int:
        seen: dict[int, int] = {}
        return next(row for row in rows if seen.setdefault(self.forms[row], row) != row)


def _deal(rows: list[int], kinds: Sequence[Hashable]) -> list[list[int]]:
    """Deal rows into tableaux with one of each kind; into none if the kinds are uneven."""
    sizes = set(Counter(kinds).values())
    if len(sizes) > 1:
        return []
    tableaux: list[list[int]] = [[] for _ in range(sizes.pop())]
    seen: Counter[Hashable] = Counter()
    for row, kind in zip(rows, kinds, strict=True):
        tableaux[seen[kind]].append(row)
        seen[kind] += 1
    return tableaux


def _cut(rows: list[int], breaks: list[bool]) -> list[list[int]]:
    edges = [0, *(i for i, cut in enumerate(breaks, 1) if cut), len(rows)]
    return [rows[a:b] for a, b in pairwise(edges)]


def _firsts(codes: Ints) -> Ints:
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[codes]


def _distinct(outer: Ints, inner: Ints) -> Ints:
    """Return for each row how many `inner` codes its `outer` code has."""
    return np.bincount(outer[np.unique(inner, return_index=True)[1]])[outer]
