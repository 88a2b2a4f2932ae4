import shutil

import pytest

import bayesot as bo
from bayesot.report import write_report


@pytest.fixture(scope="session")
def hostile(make):
    """Variable data whose every label means something to HTML, TeX, a shell or a spreadsheet."""
    return make(
        [(60, [0, 1, 0, 0]), (30, [1, 0, 0, 0]), (10, [0, 0, 1, 1])],
        [(70, [0, 0, 1, 0]), (30, [2, 0, 0, 0.5])],
        [(20, [0, 0, 0, 1]), (25, [0, 1, 0, 0])],
        constraints=[
            "</script><script>hacked=1</script>",
            r"$\x$",
            "=1+1",
            "*ŋ̊ʃ/\x1b[1m{{7*7}}",
        ],
        inputs=["<img src=x onerror=hacked=1>", "__proto__", "<!--"],
        candidates=["<script>", "</td>&amp;", "\"'", "=A1", "$y$", "constructor", "constructor2"],
        source="<i>name<i>.txt",
        notes=["<script>hacked=1</script>"],
    )


@pytest.fixture(scope="session")
def hostile_report(hostile, tmp_path_factory):
    return write_report(hostile, tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="session")
def dutch_report(tmp_path_factory):
    return write_report(bo.load("dutch"), tmp_path_factory.mktemp("dutch"))


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
