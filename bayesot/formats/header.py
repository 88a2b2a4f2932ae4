"""Find a table's header, below any title."""

from itertools import dropwhile, islice

from bayesot.errors import DataError
from bayesot.formats import cells, textbook, words
from bayesot.formats.grid import Grid

_SEARCHED = 100
_Row = list[str]


class NoTable(DataError):
    """Nothing here looks like tableaux."""


def split_header(grid: Grid) -> Grid:
    """Return the rows below the header, with the columns' names."""
    filled = ((i, row) for i in range(min(len(grid), 10_000)) if any(row := grid.row(i)))
    above: list[_Row] = []
    found: list[tuple[int, _Row]] = []
    for i, row in islice(filled, _SEARCHED):
        found.append((i, row))
        if len(found) > 8 and sum(_is_data(row) for _, row in found[-3:]) == 3:
            break
    rows = [row for _, row in found]
    titled = dropwhile(lambda row: sum(map(bool, row)) < 2, rows)
    margin = min(map(_start, titled), default=0)
    first = _first_header(rows, margin)
    if first is not None:
        above = rows[:first]
    if first is None or sum(map(_is_data, above)) > 2:
        raise NoTable(
            f"{grid.origin.name}: No header of constraint names was found above the data. Tableaux "
            "need a row such as 'input, output, count, Max, Dep', and then one row per candidate."
        )
    block = [rows[first]]
    labels = _label_columns(block[0]) or [margin, margin + 1]
    for row in rows[first + 1 : first + 4]:
        if not any(row[j] for j in labels) or (_is_named(row) and not any(map(_is_named, block))):
            block.append(row)
            labels = _label_columns(row) or labels
        else:
            break
    body = grid.take(slice(found[first + len(block) - 1][0] + 1, None))
    body.names = [cells.unescape(name) for name in _names(block, margin, grid)]
    if above:
        grid.origin.note(
            f"The title above {grid.origin.unit} {grid.lines[found[first][0]]} is not data."
        )
    return body


def _first_header(rows: list[_Row], margin: int) -> int | None:
    """Find a row of known words, or OTSoft's, the last row of text before numbers, or a paper's."""
    plain = corner = None
    for i, row in enumerate(rows):
        if _is_named(row) or _start(row) >= margin + 2:
            return i
        given = list(filter(None, row))
        if textbook.CORNER.fullmatch(given[0]) and given[1:] and not any(map(_is_value, given)):
            corner = i if corner is None else corner
            continue
        counted = len(given) > 3 and words.key(given[2]) in words.COUNT + words.SHORT_COUNT
        if len(given) > 3 and (counted or not any(map(_is_value, given))):
            plain = i
        elif plain is not None and len(given) > 2 and any(map(_is_value, given)):
            break
    return corner if plain is None else plain


def _names(block: list[_Row], margin: int, grid: Grid) -> _Row:
    """Merge header rows: names, abbreviations, weights and headings over several columns."""
    weights = [row for row in block if any(map(cells.is_number, row[margin + 3 :]))]
    if len(weights) == len(block):
        weights = []
    rows = [row for row in block if row not in weights]
    if weights:
        grid.origin.note("The numbers in the header were taken for weights, and not used.")
    # The fullest row holds the names. Of OTSoft's two, that is the first.
    rows.sort(key=lambda row: -sum(map(bool, row[margin + 3 :])))
    rows += [["" if cells.is_number(cell) else cell for cell in row] for row in weights]
    names = [next(filter(None, column), "") for column in zip(*rows, strict=True)]
    if not any(block[0][: margin + 3]) and not _is_named(names):
        # OTSoft's third column holds the counts, whatever a later row calls it.
        third = names[margin + 2]
        names[margin + 2] = third if words.key(third) in words.COUNT + words.SHORT_COUNT else ""
    return names


def _label_columns(row: _Row) -> list[int]:
    return [j for j, cell in enumerate(row) if words.key(cell) in words.INPUT + words.OUTPUT]


def _is_named(row: _Row) -> bool:
    keys = set(map(words.key, row))
    kinds = [not keys.isdisjoint(kind) for kind in (words.INPUT, words.OUTPUT, words.COUNT)]
    # A first candidate may itself be called "output", but no header calls its counts "1".
    return sum(kinds) > 1 and (kinds[2] or not any(map(cells.is_number, row[:3])))


def _is_value(cell: str) -> bool:
    return cells.is_number(cell) or bool(cells.HAND.fullmatch(cell))


def _is_data(row: _Row) -> bool:
    given = list(islice(filter(None, row), 8))
    return len(given) > 2 and any(map(cells.is_number, given[1:]))


def _start(row: _Row) -> int:
    return next(j for j, cell in enumerate(row) if cell)
