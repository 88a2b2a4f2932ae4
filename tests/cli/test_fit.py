import json
import subprocess
import sys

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
    assert main(["fit", "td-deletion", "--mode"]) == 0
    assert main(["fit", "td-deletion", "--tokens-per-input", "50"]) == 0
    assert "1,050 tokens" in capsys.readouterr().out


def test_an_input_is_never_overwritten(tmp_path, capsys):
    path = tmp_path / "data.csv"
    bo.write(bo.load("dutch"), path)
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
