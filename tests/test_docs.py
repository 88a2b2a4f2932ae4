import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a page's Python blocks in order, and return their variables."""

    def run(page):
        scope = {}
        for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
            exec(block, scope)
        plt.close("all")
        return scope

    monkeypatch.chdir(tmp_path)
    return run


def test_readme(run):
    assert run("README.md")["post"].volume == 24


def test_tutorial(run, tmp_path):
    interval = run("docs/tutorial.md")["pressure"].quantile([0.055, 0.5, 0.945])
    assert interval.values == pytest.approx([0.8, 1.1, 1.4], abs=0.1)
    assert {"rates.pdf", "tableau.tex", "deletion.nc"} < {path.name for path in tmp_path.iterdir()}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
