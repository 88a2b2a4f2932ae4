import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bayesot as bo
from bayesot.formats import write_table


@pytest.mark.parametrize("suffix", ["txt", "csv", "Collection"])
def test_what_is_written_reads_back_equal(tmp_path, awkward, suffix):
    for seed in range(200):
        extras = {"groups": seed % 5 < 2, "parses": seed % 7 < 2} if suffix == "csv" else {}
        data = awkward(seed, whole=suffix == "Collection", **extras)
        bo.write(data, tmp_path / f"out.{suffix}")
        assert bo.read(tmp_path / f"out.{suffix}") == data, seed


@pytest.mark.parametrize(("suffix", "delimiter"), [("txt", "\t"), ("csv", ",")])
def test_no_cell_starts_a_formula(tmp_path, make, suffix, delimiter):
    labels = ["=1+1", "-ed", "+a", "@b"]
    data = make([(1, [0, 1])] * 4, candidates=labels, inputs=["=A1"], constraints=["=x", "-y"])
    bo.write(data, path := tmp_path / f"out.{suffix}")
    cells = [
        c for row in csv.reader(path.read_text().splitlines(), delimiter=delimiter) for c in row
    ]
    assert {"'=1+1", "'-ed", "'=A1", "'=x"} <= set(cells)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_otsoft_has_two_header_rows_and_each_input_once(tmp_path, coda):
    bo.write(coda, path := tmp_path / "out.dat", "otsoft")
    lines = ["\t\t\tMax\tDep\t*Coda"] * 2 + ["pat\tpat\t12\t0\t0\t1", "\tpa\t3\t1\t0\t0"]
    assert path.read_text().splitlines()[:4] == lines


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a.txt", {"groups": {"speaker": ("1", "2")}}, "cannot hold groups.*CSV"),
        ("a.Collection", {"parses": tuple("abcde")}, "cannot hold hidden structure"),
        ("a.Collection", {"violations": np.full((5, 3), 0.5)}, "whole numbers"),
        ("a.Collection", {"inputs": ("a", "a")}, "only the first"),
        ("a.csv", {"inputs": ("a ", "b")}, "'a ' would not be read back"),
        ("a.csv", {"candidates": ("", *"bcde")}, "no candidate"),
        ("a.xyz", {}, "names no format"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, coda, name, change, message):
    with pytest.raises(bo.BayesotError, match=message):
        bo.write(replace(coda, **change), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_source_is_never_overwritten(tmp_path, coda, monkeypatch):
    paths = [tmp_path / "in" / f"{name}.csv" for name in "ab"]
    for path in paths:
        bo.write(coda, path)
    (tmp_path / "link.csv").symlink_to(paths[1])
    monkeypatch.chdir(tmp_path)
    datasets = [bo.read(source).rescale(total=50) for source in ("in/b.csv", "in", paths)]
    monkeypatch.chdir("in")
    for data in datasets:
        for target in ("b.csv", "../link.csv"):
            with pytest.raises(bo.ModelError, match="is an input"):
                bo.write(data, target)
    assert bo.read(paths[1]) == coda


def test_write_table_keeps_numbers_and_defuses_labels(tmp_path):
    frame = pd.DataFrame(
        {"=m": [-1.5, 2.0], "form": ["-ed", "ʔa"]}, pd.Index(["@a", "b"], name="c")
    )
    write_table(frame, path := tmp_path / "table.csv")
    assert path.read_text("utf-8-sig") == "c,'=m,form\n'@a,-1.5,'-ed\nb,2.0,ʔa\n"
    write_table(frame.reset_index(drop=True), path)
    assert path.read_text("utf-8-sig").startswith("'=m,form\n-1.5,")
    write_table(frame.set_index("form", append=True), path)
    assert path.read_text("utf-8-sig").startswith("c,form,'=m\n'@a,'-ed,-1.5\n")


def test_data_from_many_files_can_replace_another_file(tmp_path, coda):
    paths = [tmp_path / f"{'speaker' * 10}{i}.csv" for i in range(50)]
    for path in [*paths, tmp_path / "all.csv"]:
        bo.write(coda, path)
    bo.write(data := bo.read(paths), tmp_path / "all.csv")
    assert bo.read(tmp_path / "all.csv") == data
