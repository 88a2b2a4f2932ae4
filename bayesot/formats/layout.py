"""Decide what each column of a table is for."""

import re
from dataclasses import dataclass, field

import numpy as np

from bayesot.formats import cells, words
from bayesot.formats.grid import Grid
from bayesot.formats.grouping import Mask, divides_tableaux, encode, fill_down, pair
from bayesot.prose import listed
from bayesot.tableaux import Ints

_CONSTRAINT = re.compile(
    r"\*|no[-_ ]?coda|c\d+$|con(straint)?[-_ ]?\d|max|dep|id(ent|\b)|onset|align|faith|agree|parse"
    r"|ocp|ft-?bin|match|anchor|contig|linear|mark",
    re.IGNORECASE,
)


@dataclass
class Layout:
    """The position of each kind of column."""

    input: int
    output: int
    parse: int | None = None
    count: int | None = None
    hand: int | None = None
    tableau: int | None = None
    frequency: int | None = None
    groups: dict[int, cells.Labels] = field(default_factory=dict)
    constraints: list[int] = field(default_factory=list)

    def taken(self) -> set[int | None]:
        """Return the columns that have a use other than violations."""
        roles = self.input, self.output, self.parse, self.count, self.hand, self.tableau
        return {*roles, self.frequency, *self.groups}


def named(grid: Grid, kind: tuple[str, ...]) -> list[int]:
    """Return the columns that are headed by one of these words, the best first."""
    found = [
        (kind.index(k), j) for j, name in enumerate(grid.names) if (k := words.key(name)) in kind
    ]
    return [j for _, j in sorted(found) if not _is_declared(grid, j)]


def _is_declared(grid: Grid, j: int) -> bool:
    """Tell whether a column is said to be a constraint: the last of its name, if two share it."""
    return grid.names[j] in grid.constraints and grid.names[j] not in grid.names[j + 1 :]


def find_labels(grid: Grid, input: int | None = None, output: int | None = None) -> Layout:
    """Find the inputs, candidates and parses: by their header words, or else by position."""
    lead: list[int] = []
    for j, name in enumerate(grid.names):
        if len(lead) < 12 and (name or not grid.is_blank(j)) and not _is_margin(grid, j):
            lead.append(j)
    if (
        input is None
        and output is None
        and len(lead) > 1
        and not any(grid.names[j] for j in lead[:2])
    ):
        bare = lead[: next((i for i, j in enumerate(lead) if grid.names[j]), len(lead))]
        numbered = len(bare) > 3 and _is_row_number(grid, bare[0])
        return Layout(*lead[numbered:][:2])  # type: ignore[arg-type]
    if input is None:
        input = next((j for j in named(grid, words.INPUT) if j != output), None)
    if output is None:
        output = _output(grid, input)
    count = next(iter(named(grid, words.COUNT)), None)
    if input is None and output is None:
        before = [j for j in lead if count is not None and j < count]
        input, output = [*(before[-2:] if len(before) > 1 else lead), None, None][:2]
    elif input is None and output is not None:
        input = max((j for j in lead if j < output), default=None)
    elif output is None and input is not None:
        output = min((j for j in lead if j > input), default=None)
    if input is None or output is None or count in (input, output):
        raise grid.error(
            "The table needs a column of inputs and a column of candidates. "
            "Head them 'input' and 'output'."
        )
    # Parse is also a well-known constraint, but its column has no text.
    parses = [
        j
        for j in named(grid, words.PARSE)
        if grid.is_text(j) or (j == output + 1 and count == j + 1 and grid.names[j] != "Parse")
    ]
    return Layout(input, output, parses[0] if parses else None)


def find_numbers(grid: Grid, layout: Layout, marked: Mask | None) -> None:
    """Find the counts, and the other columns that have one known use."""
    fixed = _is_otsoft(grid, layout)
    if not fixed:
        layout.tableau = next((j for j in named(grid, words.TABLEAU) if j != layout.input), None)
        layout.frequency = next(iter(named(grid, words.TABLEAU_FREQUENCY)), None)
    if layout.count is not None:
        return
    counts = [j for j in named(grid, words.COUNT) if not fixed or j == layout.output + 1]
    if not counts and not fixed:
        counts = [j for j in named(grid, ("p", "n")) if grid.names[j].islower()]
    third = _third(grid, layout)
    if third is not None:
        name = grid.names[third]
        # A blank column without a name is a gap, or else holds the counts of nothing observed.
        gap = not grid.names[third - 1] and third - 1 not in layout.taken()
        if not name or (words.key(name) in words.SHORT_COUNT and not (fixed and gap)):
            counts = [*(j for j in counts if words.key(grid.names[j]) in words.TOKENS), third]
        elif not (counts or gap or layout.constraints) and _may_count(grid, third, marked):
            counts = [third]
            grid.origin.note(
                f"Column {name!r} was read as the counts, since it follows the candidates. To "
                "confirm this, head it 'count'; if it is a constraint, put a blank 'count' "
                "column before it.",
                warn=True,
            )
    layout.count = next(iter(counts), None)


def _third(grid: Grid, layout: Layout) -> int | None:
    """Return the first column after the candidates that could hold counts."""
    for j in range(layout.output + 1, len(grid.names)):
        key = words.key(grid.names[j])
        labelled = j in grid.categories or key in words.NOTES or words.GROUP.fullmatch(key)
        other = bool(labelled or words.PREDICTED.fullmatch(key))
        other = other or j in layout.taken() or _is_declared(grid, j)
        if not other and (grid.names[j] or not grid.is_blank(j)):
            return j
    return None


def find_constraints(grid: Grid, layout: Layout, keys: Ints, forms: cells.Labels) -> None:
    """Sort the remaining columns into constraints, groups, and columns that are not used."""
    fixed = _is_otsoft(grid, layout)
    labels_end = max(layout.input, layout.output, layout.count or 0)
    calculated = _calculated(grid, labels_end)
    constraints: list[int] = []
    unused: list[int] = []
    figures: list[int] = []
    for j, name in enumerate(grid.names):
        key = words.key(name)
        if j in layout.taken() or (not name and grid.is_blank(j)):
            continue
        text = grid.is_text(j)
        if _is_declared(grid, j):
            constraints.append(j)
        elif (
            j in grid.categories
            and (groups := _as_group(grid, j, layout, keys, forms, text)) is not None
        ):
            layout.groups[j] = groups
        elif not name and j > labels_end and not text and j < calculated:
            _require_zeros(grid, j)
        elif j >= calculated or (not fixed and _is_other_count(grid, j, labels_end)):
            figures.append(j)
        elif not name or (key in words.NOTES and (text or not fixed)):
            unused.append(j)
        elif fixed:
            constraints.append(j)
        elif (groups := _as_group(grid, j, layout, keys, forms, text)) is not None:
            layout.groups[j] = groups
        elif (j < labels_end and (text or _is_row_number(grid, j))) or _is_annotation(
            grid, j, text
        ):
            unused.append(j)
        else:
            constraints.append(j)
    layout.constraints = layout.constraints or constraints
    if unused:
        grid.origin.note(f"These columns were not used: {_titles(grid, unused)}.")
    if figures:
        note_calculations(grid, figures)


def note_calculations(grid: Grid, columns: list[int]) -> None:
    """Warn that some columns are not used."""
    grid.origin.note(
        f"These columns were taken for calculations, and not used: {_titles(grid, columns)}. "
        "Rename any that is a constraint.",
        warn=True,
    )


def _is_other_count(grid: Grid, j: int, labels_end: int) -> bool:
    """Tell whether a column gives the observations a second time, as rates or as predicted."""
    key = words.key(grid.names[j])
    if grid.names[j] == "p":
        return _has_rates(grid, j)
    again = key in words.COUNT or bool(words.PREDICTED.fullmatch(key))
    return again or (key == "total" and j <= labels_end + 1)


def _has_rates(grid: Grid, j: int) -> bool:
    return any(0 < np.fmin(*cells.reading(cell)) < 1 for cell in grid.columns[j])


def _titles(grid: Grid, columns: list[int]) -> str:
    return listed(grid.names[j] or j + 1 for j in columns)


def find_hand(grid: Grid, layout: Layout) -> int | None:
    """Find a column before the candidates that holds nothing but pointing hands."""
    columns = (j for j in range(layout.output) if j not in layout.taken() and _is_margin(grid, j))
    return next((j for j in columns if any(map(cells.HAND.match, grid.labels(j)))), None)


def _output(grid: Grid, input: int | None) -> int | None:
    found = [j for j in named(grid, words.OUTPUT) if j != input]
    texts = [j for j in found if len(found) > 1 and grid.is_text(j)]
    if len(texts) > 1:
        raise grid.error(
            f"Any of {listed(grid.names[j] for j in texts)} could hold the candidates. Head the "
            "overt forms 'output', and the other column 'hidden' or 'notes'."
        )
    return next(iter(texts or found), None)


def _is_otsoft(grid: Grid, layout: Layout) -> bool:
    """Tell whether the header is OTSoft's, in which any name is a constraint's."""
    return not grid.names[layout.input] and not grid.names[layout.output]


def _is_margin(grid: Grid, j: int) -> bool:
    """Tell whether a column holds only hands and the letters of candidates."""

    def is_marginal(cell: object) -> bool:
        written = cells.text(cell).strip(cells.PADDING)
        return not written or bool(cells.HAND.fullmatch(written) or cells.LETTER.fullmatch(written))

    return not grid.names[j] and (grid.is_blank(j) or all(map(is_marginal, grid.columns[j])))


def _is_row_number(grid: Grid, j: int) -> bool:
    name = grid.names[j]
    if not name.isdecimal() and words.ROW_NUMBER.fullmatch(words.key(name)):
        return True
    if len(grid) < 4:
        return False
    steps = np.diff([cells.reading(cell).point for cell in grid.columns[j][:50]])
    return j == 0 and bool((steps == 1).all()) and not _CONSTRAINT.match(name)


def _is_annotation(grid: Grid, j: int, text: bool) -> bool:
    """Tell whether a column describes candidates, and is no constraint with mistyped cells."""
    if words.ROW_NUMBER.fullmatch(words.key(grid.names[j])) and grid.names[j][0].isalpha():
        return True
    if not text or _CONSTRAINT.match(grid.names[j]):
        return False
    labels = set(grid.labels(j).tolist())
    return "" not in labels and max(map(len, labels)) > 2


def _as_group(
    grid: Grid, j: int, layout: Layout, keys: Ints, forms: cells.Labels, text: bool
) -> cells.Labels | None:
    """Return a column's labels if it describes whole tableaux, as a speaker or an item does."""
    known = j in grid.categories or bool(words.GROUP.fullmatch(words.key(grid.names[j])))
    leading = j < min(layout.input, layout.output)
    if not known and (_CONSTRAINT.match(grid.names[j]) or not (text or leading)):
        return None
    if j not in grid.categories and not (text or leading) and "0" in grid.labels(j):
        return None
    labels = grid.labels(j)
    labels = fill_down(labels, (labels != "") | (not known and grid.labels(layout.input) != ""))
    if (labels == "").any():
        return None
    levels = encode(labels)
    if not known and not text and all(map(cells.is_number, set(labels.tolist()))):
        # Numbers may be violations, unless they never differ within an input.
        constant = pair(keys, levels).max() == keys.max()
        return labels if constant and set(labels.tolist()) - {"0"} else None
    return labels if divides_tableaux(keys, encode(forms), levels, known) else None


def _may_count(grid: Grid, j: int, marked: Mask | None) -> bool:
    """Tell whether the third column, under an unknown name, holds counts as maxent.ot's does."""
    if _CONSTRAINT.match(grid.names[j]) or any(map(cells.is_stars, grid.readings(j))):
        return False
    if marked is None:
        return True
    # Where hands mark the winners, counts are positive there, and greater than elsewhere.
    values = np.array([np.fmax(*cells.reading(cell)) for cell in grid.columns[j].tolist()])
    return bool(values[marked].min() > 0 and values[marked].mean() > values.mean())


def _calculated(grid: Grid, after: int) -> int:
    """Return where a spreadsheet's own calculations begin: at harmony or its exponential."""
    keys = [words.key(name) for name in grid.names]
    for j in range(after + 2, len(keys)):
        harmony = keys[j - 1] in words.HARMONY
        chances = harmony and keys[j] in ("p", *words.RATES) and _has_rates(grid, j)
        if chances or words.CALCULATED.fullmatch(keys[j]):
            return j - harmony
    return len(keys)


def _require_zeros(grid: Grid, j: int) -> None:
    for i, cell in enumerate(grid.columns[j].tolist()):
        if cells.is_number(cell) and cells.reading(cell).point != 0:
            raise grid.error(
                f"{cells.text(cell).strip()!r} stands in a column that has no name. Name the "
                "constraint in the header, or see whether the row has a cell too many.",
                i,
                j,
            )
