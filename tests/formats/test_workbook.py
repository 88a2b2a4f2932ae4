import datetime
import zipfile

import openpyxl
import pytest

import bayesot as bo

ROWS = [
    ["Codas"],
    ["input", "output", "count", "Max", "Dep", "*Coda"],
    ["pat", "pat", 12, None, None, 1],
    [None, "pa", "3", "*!"],
    [None, "pata", None, None, 2.0],
    [],
    ["ak", "ak", 0, 0, 0, 1],
    [None, "a", 7, 1],
]


@pytest.fixture
def book(tmp_path):
    def book(sheets):
        workbook = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(path := tmp_path / "book.dat")
        return path

    return book


def test_the_one_sheet_of_tableaux_is_found(book, coda):
    assert bo.read(book({"About": [["Collected in June"]], "Data": ROWS})) == coda
    assert bo.read(book({"x.opt": ROWS[:5], "x.vt": ROWS})) == coda


def test_several_sheets_need_a_choice(book, coda):
    path = book({"One": ROWS[:5], "Two": ROWS})
    with pytest.raises(bo.DataError, match=r"'One' and 'Two'.*--sheet"):
        bo.read(path)
    with pytest.raises(bo.DataError, match="no sheet 'Three'"):
        bo.read(path, sheet="Three")
    assert bo.read(path, sheet="Two") == coda


@pytest.mark.parametrize("cell", ["#DIV/0!", "many", datetime.date(2020, 1, 5)])
def test_a_bad_cell_is_not_zero_and_does_not_pass_the_choice_to_another_sheet(book, cell):
    path = book({"Old": ROWS, "New": [*ROWS, [None, "b", 1, cell]]})
    with pytest.raises(bo.DataError, match="sheet 'New', row 9, column 'Max'"):
        bo.read(path)


def test_numbers_as_labels(book):
    data = bo.read(book({"S": [[None, None, None, 1, 2], [7, 1, 1.125, 1], [None, True, 0, 0, 1]]}))
    assert (data.constraints, data.inputs, data.candidates) == (("1", "2"), ("7",), ("1", "TRUE"))
    assert data.counts[0] == 1.125


def test_ods(tmp_path, coda):
    def cell(value):
        if isinstance(value, str):
            start = '<table:table-cell office:value-type="string">'
            return f"{start}<text:p>{value}</text:p></table:table-cell>"
        number = "" if value is None else f'office:value-type="float" office:value="{value}"'
        return f"<table:table-cell {number}/>"

    rows = "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in ROWS if r)
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{rows}</table:table>')
    assert bo.read(path) == coda


def test_a_damaged_workbook(book):
    path = book({"Data": ROWS})
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(bo.DataError, match=r"book\.dat.*Save it again"):
        bo.read(path)
