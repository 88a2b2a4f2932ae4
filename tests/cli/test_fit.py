import json
import subprocess
import sys
import warnings

import numpy as np
import pytest

import bayesot as bo
from bayesot.cli import main


def test_fit_prints_the_posterior_that_it_saves(tmp_path, capsys):
    assert main(["fit", "dutch-inventory", "--json", "--save", str(tmp_path / "fit.nc")]) == 0
    row = json.loads(capsys.readouterr().out)["summary"]["weight[Onset]"]
    draws = bo.open_fit(tmp_path / "fit.nc")[1]["posterior"]["weight"].sel(constraint="Onset")
    assert row["mean"] == pytest.approx(float(draws.mean()))
    assert row["mean"] == pytest.approx(np.log(8011 / 1626), abs=0.01)


def test_proportions_get_a_mode_or_a_request_for_tokens(capsys):
    assert main(["fit", "td-deletion"]) == 1
    assert "--tokens-per-input" in capsys.readouterr().err
    with warnings.catch_warnings(action="default"):
        assert main(["fit", "td-deletion", "--mode"]) == 0
    assert "takes as counts" in capsys.readouterr().err
    assert main(["fit", "td-deletion", "--tokens-per-input", "50"]) == 0
    assert "1,050 tokens" in capsys.readouterr().out


def test_the_maximum_likelihood_of_proportions_has_no_prior(tmp_path, capsys):
    (path := tmp_path / "p.csv").write_text("input,output,rate,Max\npat,pa,0.02,1\n,pat,0.98,0")
    assert main(["fit", str(path), "--max-likelihood", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["weights"]["Max"] == pytest.approx(np.log(49))


def test_weights_that_need_the_prior_are_named(capsys):
    for name, loose in (("dutch", True), ("dutch-inventory", False)):
        assert main(["fit", name]) == 0
        assert ("do not fix the weight of" in capsys.readouterr().out) == loose


@pytest.mark.parametrize("command", ["fit", "learn"])
def test_netcdf_is_not_written_over_a_table(tmp_path, capsys, command):
    (path := tmp_path / "keep.csv").write_text("mine")
    with pytest.raises(SystemExit):
        main([command, "dutch", "--out", str(path)])
    assert "netCDF" in capsys.readouterr().err
    assert path.read_text() == "mine"


def test_an_input_is_never_overwritten(tmp_path, capsys):
    path = tmp_path / "data"
    bo.write(bo.load("dutch"), path, "csv")
    assert main(["fit", str(path), "--save", str(path)]) == 1
    assert "is an input" in capsys.readouterr().err
    assert bo.read(path) == bo.load("dutch")


@pytest.mark.parametrize(
    ("command", "absent"),
    [
        (["--help"], ["pymc", "arviz", "numpy"]),
        (["check", "dutch"], ["pymc", "arviz"]),
        (["rank", "dutch"], ["pymc", "arviz"]),
    ],
)
def test_light_commands_load_no_heavy_library(command, absent):
    script = (
        "import atexit, sys; from bayesot.cli import main\n"
        f"atexit.register(lambda: print([m for m in {absent} if m in sys.modules]))\n"
        f"sys.exit(main({command}))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert result.stdout.splitlines()[-1] == b"[]"
