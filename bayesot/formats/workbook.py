"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from bayesot.errors import DataError
from bayesot.formats.grid import Grid, check_extent
from bayesot.formats.header import NoTable, split_header
from bayesot.formats.origin import Origin
from bayesot.formats.table import read_table
from bayesot.prose import listed
from bayesot.tableaux import Tableaux

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_REMEDY = "with sheet=NAME (on the command line, --sheet NAME)"


def sheets(raw: bytes, origin: Origin, sheet: str | None = None) -> Iterator[tuple[str, Grid]]:
    """Yield the sheet that was asked for, or else each that may hold the data."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(raw))
        if sheet is not None and sheet not in book.sheet_names:
            raise origin.error(
                f"There is no sheet {sheet!r}. Choose from {listed(book.sheet_names)}."
            )
        shown = [
            entry.name
            for entry in book.sheets_metadata
            if entry.typ == SheetTypeEnum.WorkSheet and entry.visible == SheetVisibleEnum.Visible
        ]
        # OTWorkplace derives all its other sheets from the violation tableau.
        primary = [name for name in shown if name.endswith(".vt")]
        for name in [sheet] if sheet is not None else primary or shown:
            place = Origin(f"{origin.name}, sheet {name!r}", "row")
            found = book.get_sheet_by_name(name, load_merged_cells=False)
            check_extent(place, found.total_height, found.total_width)
            rows = found.to_python(skip_empty_area=False, preserve_errors=True)
            flat = [
                str(cell) if isinstance(cell, CellError) else cell for row in rows for cell in row
            ]
            yield name, Grid.from_cells(place, flat, list(map(len, rows)), range(1, len(rows) + 1))
    except CalamineError as error:
        raise origin.error(
            f"Cannot open the file as a workbook ({error}). Save it again as .xlsx, .ods or text."
        ) from None


def read_workbook(raw: bytes, origin: Origin, sheet: str | None = None) -> Tableaux:
    """Read the one sheet that holds tableaux, recording its conventions in `origin`."""
    found: dict[str, tuple[Tableaux, Origin]] = {}
    faults: list[DataError] = []
    for name, grid in sheets(raw, origin, sheet):
        grid.origin.note(f"Read from sheet {name!r}.")
        try:
            found[name] = read_table(split_header(grid)), grid.origin
        except DataError as error:
            faults.append(error)
    broken = [error for error in faults if not isinstance(error, NoTable)]
    if len({data for data, _ in found.values()}) > 1:
        raise origin.error(f"Several sheets hold tableaux: {listed(found)}. Choose one {_REMEDY}.")
    if broken and found:
        raise DataError(f"{broken[0]} Or choose the sheet {listed(found)} {_REMEDY}.")
    if not found:
        raise (broken or faults or [origin.error(f"No sheet is visible. Name one {_REMEDY}.")])[0]
    data, place = next(iter(found.values()))
    origin.cautions += place.cautions
    return data
