"""Write tableaux and tables to files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bayesot.errors import BayesotError, DataError, ModelError, locate
from bayesot.formats import cells, delimited, praat
from bayesot.formats.origin import Origin
from bayesot.formats.reading import Source, read_text
from bayesot.formats.table import label_columns
from bayesot.formats.text import decode
from bayesot.output import as_path, atomic, protect, sources
from bayesot.prose import listed
from bayesot.tableaux import Floats, Tableaux, checked

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = {
    ".txt": "otsoft",
    ".tsv": "otsoft",
    ".csv": "csv",
    ".praat": "praat",
    ".otgrammar": "praat",
    ".collection": "praat",
}


def write(data: Tableaux, path: Source, format: str | None = None) -> None:
    """Write tableaux so that `bayesot.read` gives them back equal.

    Parameters
    ----------
    data : Tableaux
    path : path
        Replaced whole or not at all, and never a file that the data came from.
    format : {"otsoft", "csv", "praat"}, optional
        By default, from the ending: ``.txt``, ``.csv``, or ``.Collection`` and ``.OTGrammar``.
        Only CSV holds groups and hidden structure.
    """
    data, path = checked(data, "write"), as_path(path)
    format = format or SUFFIXES.get(path.suffix.lower())
    if format is None:
        raise ModelError(
            f"{path}: The ending names no format. Use .txt for OTSoft, .csv, or .Collection for "
            "Praat; or name one with format=NAME (on the command line, --to NAME)."
        )
    locate([format], list(_WRITERS), "format")
    protect(sources(data.source), path)
    if format != "csv" and (data.groups or data.parses is not None):
        extra = f"groups ({listed(data.groups)})" if data.groups else "hidden structure"
        raise DataError(f"{path}: The {format} format cannot hold {extra}. Write CSV instead.")
    # Excel needs the byte-order mark to see UTF-8, and other programs would show it in a name.
    text = _WRITERS[format](data)
    raw = text.encode("utf-8-sig" if format == "csv" and not text.isascii() else "utf-8", "replace")
    _verify(data, raw, path, format)
    with atomic(path) as temporary:
        temporary.write_bytes(raw)


def write_table(frame: pd.DataFrame, path: Source) -> None:
    """Write a table as CSV in which no label is run as a formula. Row numbers are left out."""

    def safe(cell: object) -> object:
        return cells.escape(cell) if isinstance(cell, str) else cell

    numbered = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    table = frame.astype(object).map(safe).rename(index=safe, columns=safe)
    table = table.rename_axis(index=list(map(safe, frame.index.names)))
    text = table.to_csv(index=not numbered, lineterminator="\r\n")
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def _verify(data: Tableaux, raw: bytes, path: Path, format: str) -> None:
    """Refuse what would not be read back as it is: some labels mean something else in a table."""
    origin = Origin(path.name)
    try:
        back, *pairs = read_text(decode(raw, origin), origin)
        assert isinstance(back, Tableaux)
        for distribution in pairs:
            assert isinstance(distribution, praat.Pairs)
            back = praat.join(back, distribution)
        if back == data:
            return
        cause = _difference(data, back)
    except BayesotError as error:
        cause = f"reading it would fail ({error})"
    raise DataError(
        f"{path}: The {format} format cannot hold these data, because {cause}. Change the "
        "labels concerned, or choose another format."
    )


def _difference(data: Tableaux, back: Tableaux) -> str:
    for part in ("constraints", "groups", "candidates", "inputs", "parses"):
        if lost := set(getattr(data, part) or ()) - set(getattr(back, part) or ()):
            return f"among the {part}, {listed(sorted(lost))} would not be read back"
    return "its rows would be read back as other tableaux"


def _numerals(values: Floats) -> Iterator[str]:
    written = {value: cells.numeral(value) for value in np.unique(values).tolist()}
    return map(written.__getitem__, values.tolist())


def _table(header: list[list[str]], labels: list[list[str]], data: Tableaux, delimiter: str) -> str:
    names = ([*map(cells.escape, (*row, *data.constraints))] for row in header)
    columns = [map(cells.escape, column) for column in labels]
    rows = zip(*columns, _numerals(data.counts), *map(_numerals, data.violations.T), strict=True)
    return delimited.join(names, delimiter) + delimited.join(rows, delimiter)


def _to_otsoft(data: Tableaux) -> str:
    inputs = np.full(data.n_candidates, "", object)
    inputs[data.offsets[:-1]] = data.inputs
    return _table([["", "", ""]] * 2, [inputs.tolist(), list(data.candidates)], data, "\t")


def _to_csv(data: Tableaux) -> str:
    labels = label_columns(data)
    return _table([[*labels, "count"]], list(labels.values()), data, ",")


_WRITERS: dict[str, Callable[[Tableaux], str]] = {
    "otsoft": _to_otsoft,
    "csv": _to_csv,
    "praat": praat.to_praat,
}
