import pytest

import bayesot as bo
from bayesot.cli import main

TEXT = "input,output,count,Max,*Coda\npat,pa,1,1,0\npat,<pat>,3,0,1\n"


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "in.csv").write_text(TEXT)
    return path


@pytest.mark.parametrize("tail", ["a.txt", "--out a.csv", "a.Collection", "--to praat -o a"])
def test_conversion(source, tail):
    assert main(["convert", "in.csv", *tail.split()]) == 0
    assert bo.read(tail.split()[-1]) == bo.read(source)


def test_displays(tmp_path, capsys):
    weights = ["--weight", "Max=1.0986", "--weight", "*Coda=0"]
    assert main(["convert", "in.csv", *weights]) == 0
    assert "0.750" in capsys.readouterr().out
    for name, label in (("a.html", "&lt;pat&gt;"), ("a.tex", r"\textless{}pat")):
        assert main(["convert", "in.csv", name, *weights]) == 0
        assert label in (tmp_path / name).read_text()
        assert "0.750" in (tmp_path / name).read_text()


def test_the_mode_gives_the_observed_rates(capsys):
    assert main(["convert", "in.csv", "--mode"]) == 0
    assert float(capsys.readouterr().out.split()[-1]) == pytest.approx(0.75, abs=0.005)


@pytest.mark.parametrize(
    ("tail", "message"),
    [
        ("in.csv --out in.csv", "is an input"),
        ("in.csv --out ./in.csv --to html", "is an input"),
        ("dutch in.csv", "may be an input"),
        ("in.csv a.xyz", "names no format"),
        ("in.csv --to csv", "--out FILE"),
        ("in.csv a.csv --mode", "latex, html and text only"),
        ("absent.csv a.csv", "no such file"),
    ],
)
def test_refusals_leave_the_files_alone(source, capsys, tail, message):
    assert main(["convert", *tail.split()]) == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in source.parent.iterdir()] == [TEXT]
