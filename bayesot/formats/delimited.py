"""Text with tabs, commas, semicolons or spaces between the cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bayesot.formats import cells
from bayesot.formats.grid import Grid, check_extent
from bayesot.formats.header import split_header
from bayesot.formats.origin import Origin
from bayesot.formats.scan import scan
from bayesot.tableaux import MAX_CANDIDATES

# The header is sought in the first hundred lines, and on to the end of any quoted cell there.
_HEAD = re.compile(r'(?:[ \t,;]*+\n)*+(?:(?:"[^"]{0,200}"|[^\n"]+|")*+(?:\n|$)){0,100}')


def split_table(text: str, origin: Origin) -> Grid:
    """Return the rows below a table's header, with the columns' names."""
    check_extent(origin, text.count("\n") if len(text) > MAX_CANDIDATES * 3 else 0, 1)
    end = _HEAD.match(text).end()  # type: ignore[union-attr]
    head = split(text[:end], origin)
    body = split_header(head)
    if len(body) and head.delimiter != " ":
        line = int(body.lines[0])
        skipped = sum(len(row) + 1 for row in text[:end].split("\n")[: line - 1])
        columns = scan(text[skipped:].rstrip("\n"), head.delimiter, origin)
        if columns is not None:
            size = len(columns[0])
            columns += [np.full(size, np.nan)] * (len(body.names) - len(columns))
            return _named(body, columns, np.arange(line, line + size))
    whole = split(text, origin, head.delimiter)
    above = head.lines[len(head) - len(body) - 1]
    whole = whole.take(whole.lines > above)
    return _named(body, whole.columns, whole.lines)


def _named(body: Grid, columns: list[NDArray[Any]], lines: NDArray[Any]) -> Grid:
    names = (body.names + [""] * len(columns))[: len(columns)]
    return replace(body, columns=columns, lines=lines, names=names)


def split(text: str, origin: Origin, delimiter: str = "") -> Grid:
    """Cut text into cells, finding the delimiter if none is given."""
    text = text.rstrip("\n")
    delimiter = delimiter or _delimiter(text.split("\n"))
    if delimiter == " ":
        grid = _collect(origin, _spaced(text.split("\n"), origin))
    else:
        try:
            grid = _collect(origin, _strict(text, delimiter))
        except csv.Error:
            rows = (_lenient(line, delimiter) for line in text.split("\n"))
            grid = _collect(origin, enumerate(rows, 1))
    grid.delimiter = delimiter
    return grid


def join(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    """Put cells together, with quotes where they are needed."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _delimiter(lines: list[str]) -> str:
    """Choose the delimiter that leaves the most numbers and blanks, as labels may hold the rest."""
    sample = [line[:400] for line in islice(filter(str.strip, lines), 40)]

    def score(delimiter: str) -> int:
        rows = [_lenient(line, delimiter) for line in sample if delimiter in line]
        found = [cell for row in rows if len(row) > 2 for cell in row[:-1][:12]]
        plain = {cell for cell in set(found) if not cell.strip() or cells.is_number(cell)}
        return sum(cell in plain for cell in found) + sum(len(row) > 2 for row in rows)

    scores = {delimiter: score(delimiter) for delimiter in "\t;,"}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 1 or any(best in line for line in sample[-1:]) else " "


def _collect(origin: Origin, rows: Iterable[tuple[int, list[str]]]) -> Grid:
    flat: list[str] = []
    lengths, lines = [], []
    for line, row in rows:
        flat += row
        lengths.append(len(row))
        lines.append(line)
    return Grid.from_cells(origin, flat, lengths, lines)


def _strict(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    for row in reader:
        if reader.line_num > line and any("\n" in c and c.count(delimiter) > 2 for c in row):
            raise csv.Error("two stray quotes enclose whole rows")
        yield line, row
        line = reader.line_num + 1


def _lenient(line: str, delimiter: str) -> list[str]:
    """Split a line in which a quote may be part of a label, like X-SAMPA's stress mark."""
    if '"' not in line:
        return line.split(delimiter)
    cell = rf' *"((?:[^"]|"")*+)" *{delimiter}|([^{delimiter}]*){delimiter}'
    return [
        quoted.replace('""', '"') or bare for quoted, bare in re.findall(cell, line + delimiter)
    ]


def _spaced(lines: list[str], origin: Origin) -> Iterator[tuple[int, list[str]]]:
    width = 0
    for number, line in enumerate(lines, 1):
        row = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"(?!\S)|(\S+)', line)]
        if row and width and len(row) != width:
            raise origin.error(
                "No table of tableaux was found: there are no tabs, commas or semicolons between "
                "cells, and spaces give rows of unequal length. Save the table with tabs.",
                number,
            )
        width = width or len(row)
        yield number, row
