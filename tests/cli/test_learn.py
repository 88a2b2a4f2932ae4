import json
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import bayesot as bo
from bayesot.cli import main


def test_the_numbers_are_those_of_the_library(capsys, tmp_path):
    command = "learn dutch --plasticity 0.1 --initial 10 Faith=0 --trials 2000 --runs 3 --json"
    files = ["--out", str(tmp_path / "run.nc"), "--plot", str(tmp_path / "run.svg")]
    assert main([*command.split(), "--acquisition", *files]) == 0
    printed, data = json.loads(capsys.readouterr().out), bo.load("dutch")
    learner = bo.GLA(0.1, initial=dict.fromkeys(data.constraints, 10) | {"Faith": 0})
    run = bo.learn(learner, data, trials=2000, runs=3, seed=1)
    np.testing.assert_array_equal(printed["value"]["Faith"], run["value"][:, -1, 0])
    assert printed["acquisition"]["trial"]["CV"] == [0, 0, 0]
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "run.nc")["value"], run["value"])
    assert "*ComplexCoda" in (tmp_path / "run.svg").read_text()


def test_rvl(capsys):
    assert main(["learn", "dutch", "--learner", "rvl", "--faithfulness", "Faith"]) == 0
    assert "Rankings left: 24 " in capsys.readouterr().out


def test_drift_is_reported_without_loading_pymc():
    code = (
        "import sys; from bayesot.cli import main; main(['learn', 'pater', '--trials', '20000']);"
        "assert 'pymc' not in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "Converged in 0 of 10 runs. The values drift" in done.stdout
    assert done.stderr.startswith("bayesot: warning: GLA did not converge")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--learner edcd --noise 1", "--noise does not apply to edcd"),
        ("--learner rvl --strength 2", "needs --faithfulness"),
        ("--initial Fiath=0", "Nearest: 'Faith'"),
        ("--a-priori Faith", "two or more levels"),
        ("--plot curves.xyz", ".pdf, .svg or .png"),
        ("--runs 0", "whole number"),
    ],
)
def test_bad_options(capsys, options, message):
    assert main(["learn", "dutch", *options.split()]) == 1
    assert message in capsys.readouterr().err
