import json
import math
import subprocess
import sys

import pytest

from bayesot.cli import main
from bayesot.datasets import finnish


@pytest.fixture
def rank(capsys):
    def rank(*argv):
        assert main(["rank", *map(str, argv)]) == 0
        text = capsys.readouterr().out
        return json.loads(text) if "--json" in argv else text

    return rank


def test_everything_on_dutch(rank):
    order = ["Faith", "Onset", "*Coda", "*ComplexCoda", "*ComplexOnset"]
    options = "--samples", 3, "--predict", "dutch", "--ranking", *order, "--rvl"
    numbers = rank("dutch", "--faithfulness", "Faith", "--strength", 2, *options, "--json")
    evidence = 1 / sum(math.exp(2 * i) for i in range(5))
    assert numbers["exact"] and numbers["volume"] == 24
    assert numbers["log_bayes_factor"] == pytest.approx(math.log(5 * evidence))
    assert numbers["ranking_probability"] == pytest.approx(1 / 24)
    assert [row[0] for row in numbers["samples"]] == ["Faith"] * 3
    assert numbers["prediction"]["chosen"] == list(range(0, 81, 10))
    assert numbers["rvl"]["bound"] == pytest.approx(-math.log2(evidence))


@pytest.mark.parametrize(
    ("options", "above"),
    [
        (["--worth", "C1=3"], 3 / 4),
        (["--pair", "C2", "C1", math.log(4)], 1 / 5),
        (["--order", "C1", "C2", "--strength", math.log(2)], 2 / 3),
        (["--a-priori", "C2", "C1"], 0),
    ],
)
def test_priors_on_an_erc_file(rank, tmp_path, options, above):
    (file := tmp_path / "free.txt").write_text("ee\r\n\r\nW e\r\n")
    assert rank(file, *options, "--json")["dominance"][0][1] == pytest.approx(above)


def test_typology_with_strata(rank):
    strata = [word for stratum in finnish.STRATA for word in ("--stratum", *stratum)]
    assert sum(rank("finnish", "--typology", *strata, "--json")["typology"]["volumes"]) == 4320
    assert "6 languages" in rank("finnish", "--typology", *strata)


def test_several_languages(rank):
    common = "dutch", "dutch", "--languages", "--faithfulness", "Faith", "--json"
    once = math.log(5 / sum(map(math.exp, range(5))))
    assert rank(*common)["log_bayes_factor"] == pytest.approx(2 * once)
    assert rank(*common, "--strength", "estimate")["strength"]["positive"] < 0.05


def test_estimates_are_marked(rank):
    text = rank("finnish", "--slip", "0.1", "--max-states", 2, "--predict", "finnish")
    assert "ESTIMATED" in text and "±" in text


def test_plots(rank, tmp_path):
    rank("riggle", "--plots", tmp_path, "--format", "svg")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["dominance.svg", "hasse.svg"]


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["finnish"], "--slip"),
        (["dutch", "--strength", "2"], "needs a bias"),
        (["dutch", "--worth", "Faith"], "NAME=X"),
        (["dutch", "--stratum", "Faith"], "two or more strata"),
        (["dutch", "--typology", "--samples", "2"], "does not go with"),
        (["pater", "--exact", "--max-states", "1"], "states"),
        (["bad.erc"], "bad.erc, line 3"),
    ],
)
def test_errors(argv, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bad.erc").write_text("WL\n\nWx\n")
    assert main(["rank", *argv]) == 1
    assert message in capsys.readouterr().err


def test_pymc_is_not_loaded():
    code = (
        "import sys; from bayesot.cli import main; "
        "sys.exit(main(['rank', 'dutch']) or bool({'pymc', 'arviz'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
