import json

from bayesot.cli import main


def test_the_default_folder_and_the_summary(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["report", "tagalog"]) == 0
    assert "The constraints generate 10 languages." in capsys.readouterr().out
    assert (tmp_path / "bayesot-report/index.html").is_file()


def test_json_holds_the_numbers(tmp_path, capsys):
    assert main(["report", "riggle", "--out", str(tmp_path), "--seed", "7", "--json"]) == 0
    numbers = json.loads(capsys.readouterr().out)
    assert (numbers["seed"], numbers["ot"]["volume"], numbers["cautions"]) == (7, 1, [])
    assert numbers["ot"]["dominance"]["C3"] == {"C1": 1, "C2": 1, "C3": 0}
    assert list(numbers["maxent"]["weights"]) == list(numbers["gla"]) == ["C3", "C1", "C2"]


def test_an_input_is_not_overwritten(tmp_path, capsys):
    path, table = tmp_path / "index.html", "\t\t\tA\tB\nx\ta\t\t1\t\n\tb\t\t\t1\n"
    path.write_text(table)
    for out in (tmp_path, path):
        assert main(["report", str(path), "--out", str(out)]) == 1
        assert "another" in capsys.readouterr().err
    assert path.read_text() == table
