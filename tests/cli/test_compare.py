import json

import pytest

import bayesot as bo
from bayesot.cli import main


def test_the_command_adds_a_slip_where_no_ranking_fits(tmp_path, capsys):
    figure = tmp_path / "figure.svg"
    options = ["--models", "ot", "--trials", "2000", "--leave-out", "input", "--plot", str(figure)]
    assert main(["compare", "finnish", *options, "--json"]) == 0
    numbers = json.loads(capsys.readouterr().out)
    model = bo.OT(bo.load("finnish"), slip="estimate")
    assert numbers["table"]["ot"]["elpd"] == pytest.approx(bo.loo(model, model.fit()).elpd)
    assert numbers["table"]["GLA"]["elpd"] is None
    assert "probability 0 to 19" in numbers["table"]["GLA"]["note"]
    assert numbers["cross_validation"]["ot"]["left_out"] == "input"
    assert "<svg" in figure.read_text()


def test_the_command_says_what_it_leaves_out(tmp_path, capsys):
    path = tmp_path / "hidden.csv"
    path.write_text(
        "input,output,hidden,probability,A,B\nx,a,a1,6,0,1\nx,a,a2,6,1,0\nx,b,b1,3,1,1\n"
    )
    assert main(["compare", str(path)]) == 0
    printed = capsys.readouterr().out
    assert "maxent" in printed and "PSIS" in printed
    assert all(f"Left out: {name}." in printed for name in ("GLA", "ot", "stochastic-ot"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tagalog"], "no observations"),
        (["dutch", "--models", "maxnet"], "Nearest: 'maxent'"),
        (["dutch", "--leave-out", "speaker"], "Unknown group"),
        (["dutch", "--plot", "figure.txt"], ".pdf"),
    ],
)
def test_the_command_refuses_before_it_fits(arguments, message, capsys):
    assert main(["compare", *arguments]) == 1
    assert message in capsys.readouterr().err
