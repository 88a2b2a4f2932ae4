"""Read tableaux from files."""

import csv
import io
import os
from pathlib import Path

import numpy as np
from charset_normalizer import from_path

from bayesot.tableaux import Tableaux


def read(source: str | os.PathLike[str]) -> Tableaux:
    """Read an OTSoft or maxent.ot table."""
    text = str(from_path(Path(source), cp_isolation=["utf_8", "cp1252"], threshold=1).best())
    reader = csv.reader(io.StringIO(text, newline=""), delimiter="\t" if "\t" in text else ",")
    header, *rows = [[cell.strip() for cell in row] for row in reader if any(row)]
    names = [name for name in header[3:] if name]
    rows = [(row + [""] * len(header))[: 3 + len(names)] for row in rows if row[1]]
    inputs: list[str] = []
    offsets: list[int] = []
    for i, row in enumerate(rows):
        if row[0] and (not i or row[0] != rows[i - 1][0] or row[1] == rows[offsets[-1]][1]):
            inputs.append(row[0])
            offsets.append(i)
    numbers = np.array([[float(cell or 0) for cell in row[2:]] for row in rows])
    return Tableaux(
        constraints=tuple(names),
        inputs=tuple(inputs),
        offsets=np.array([*offsets, len(rows)]),
        candidates=tuple(row[1] for row in rows),
        violations=numbers[:, 1:],
        counts=numbers[:, 0],
        source=str(source),
    )
