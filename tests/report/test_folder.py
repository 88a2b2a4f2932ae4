import json
from pathlib import Path

import pytest

import bayesot as bo
from bayesot.report.folder import MANIFEST, staged


def write(out, files, inputs=()):
    with staged(out, inputs) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


def contents(out):
    files = [path for path in out.rglob("*") if path.is_file() and path.name != MANIFEST]
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


def test_a_rerun_removes_its_stale_files_and_no_others(tmp_path):
    write(tmp_path, {"index.html": "1", "fit.nc": "1", "tables/a.csv": "1", "tables/b.csv": "1"})
    (tmp_path / "tables/mine.csv").write_text("mine")
    (tmp_path / "tables/b.csv").write_text("edited")
    write(tmp_path, {"index.html": "2"})
    expected = {"index.html": "2", "tables/mine.csv": "mine", "tables/b.csv": "edited"}
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("name", ["index.html", "fit.nc", "tables/a.csv"])
def test_a_file_of_the_user_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(bo.ModelError, match="in the way"):
        write(tmp_path, {"index.html": "", "fit.nc": "", "tables/a.csv": ""})
    assert contents(tmp_path) == {name: "mine"}


def test_a_table_that_became_an_input_stays(tmp_path):
    write(tmp_path, {"a.csv": "1"})
    with pytest.raises(bo.ModelError, match="in the way"):
        write(tmp_path, {"a.csv": "2"}, [tmp_path / "a.csv"])
    write(tmp_path, {"index.html": "2"}, [tmp_path / "a.csv"])
    assert contents(tmp_path) == {"a.csv": "1", "index.html": "2"}


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    out = tmp_path / "out"
    write(out, {"a": "same"})
    (tmp_path / "a").write_text("same")
    ((_, checksum),) = json.loads((out / MANIFEST).read_text())
    (out / MANIFEST).write_text(json.dumps([["../a", checksum], [str(tmp_path / "a"), checksum]]))
    write(out, {})
    assert (tmp_path / "a").exists()


def test_an_interrupt_keeps_the_last_report_whole(tmp_path):
    write(tmp_path, {"index.html": "1", "a": "1"})
    with pytest.raises(KeyboardInterrupt), staged(tmp_path, []) as stage:
        (stage / "a").write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"index.html": "1", "a": "1"}


def test_an_interrupt_among_the_moves_leaves_no_page_and_nothing_in_the_way(tmp_path, monkeypatch):
    write(tmp_path, {"index.html": "1", "a": "1", "b": "1"})
    replace = Path.replace

    def interrupted(self, target):
        if target.name == "index.html":
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", interrupted)
        write(tmp_path, {"index.html": "2", "a": "2", "c": "2"})
    assert contents(tmp_path) == {"a": "2", "c": "2"}
    write(tmp_path, {"index.html": "3", "a": "3"})
    assert contents(tmp_path) == {"index.html": "3", "a": "3"}
