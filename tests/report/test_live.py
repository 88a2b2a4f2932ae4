import numpy as np
import pytest

import bayesot as bo
from bayesot.report import live, live_tableau
from bayesot.report.trials import merge_trials


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file or some widgets offline, and fail on any error or any other request."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or faults.append(r.url))

    def visit(*widgets, path=None):
        if path is None:
            path = tmp_path / "page.html"
            path.write_text("".join(widget._repr_html_() for widget in widgets), encoding="utf-8")
        page.goto(path.as_uri())
        for body in page.locator(".bayesot-live .body").all():
            body.wait_for()
        return page

    yield visit
    assert page.evaluate("typeof hacked") == "undefined"
    page.close()
    assert not faults


def column(root, name):
    return root.locator(f"td.{name}").evaluate_all("cells => cells.map(c => +c.dataset.value)")


def drag(slider, value):
    slider.evaluate("(s, x) => { s.value = x; s.dispatchEvent(new Event('input')); }", value)


def test_the_report_agrees_with_python_and_keeps_labels_as_text(visit, hostile_report, hostile):
    page = visit(path=hostile_report.path)
    model, fit = hostile_report.analysis.maxent, hostile_report.analysis.fit
    draws = fit.posterior["weight"]
    mean = draws.mean(["chain", "draw"])
    assert page.locator("option").all_text_contents() == list(hostile.inputs)
    assert page.locator("thead .name").all_text_contents() == list(hostile.constraints)
    assert page.locator("h1").text_content() == "<i>name<i>.txt"
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")

    def agrees(weights, temperature):
        p = model.predict(weights, temperature=temperature).values
        for t in range(hostile.n_tableaux):
            page.locator("select").select_option(str(t))
            rows = slice(*hostile.offsets[t : t + 2])
            assert page.locator("td.label").all_text_contents() == list(hostile.candidates[rows])
            assert column(page, "probability") == pytest.approx(p[rows], abs=1e-12)
            harmony = -hostile.violations[rows] @ weights.values
            assert column(page, "harmony") == pytest.approx(harmony, abs=1e-12)
            assert column(page, "observed") == list(hostile.counts[rows] / hostile.totals[t])

    agrees(mean, 1)
    moved = mean.copy(data=[2.5, 900, *mean.values[2:]])
    drag(page.locator(".weights [type=range]").first, 2.5)
    page.locator(".weights [type=number]").nth(1).fill("900")
    drag(page.locator(".heat [type=range]"), np.log(0.25))
    agrees(moved, 0.25)
    for nonsense in ("0", "-1", ""):
        page.locator(".heat [type=number]").fill(nonsense)
    agrees(moved, 0.25)
    page.get_by_text("Reset").click()
    agrees(mean, 1)

    top = float(page.locator(".weights [type=range]").first.get_attribute("max"))
    bands = page.locator(".interval").evaluate_all(
        "bands => bands.map(b => [b.style.left, b.style.width].map(parseFloat))"
    )
    expected = draws.quantile([0.055, 0.945], ["chain", "draw"]).values.T
    np.testing.assert_allclose(np.cumsum(bands, axis=1) * top / 100, expected, atol=1e-3)


def test_widgets_on_one_page_are_independent(visit, make):
    model = bo.MaxEnt(make([(0, [1, 0]), (0, [2, 0]), (0, [3, 0])]), temperature=3)
    widget = live_tableau(model, {"C1": 1, "C2": 0})
    first, second = visit(widget, widget).locator(".bayesot-live").all()
    first.locator(".heat [type=number]").fill("0.3")
    assert column(first, "probability") == pytest.approx([0.96, 0.03, 0.00], abs=0.005)
    assert column(second, "probability") == pytest.approx([0.45, 0.32, 0.23], abs=0.005)
    assert not column(first, "observed")


def test_parses_add_up_to_their_form(visit, make):
    rows = [(3, [0, 1]), (1, [1, 1]), (0, [1, 0])]
    data = make(rows, candidates=["a", "b", "a"], parses=["(a)", "(b)", "a()"])
    page = visit(live_tableau(bo.MaxEnt(data), {"C1": np.log(2), "C2": np.log(3)}))
    assert column(page, "form") == pytest.approx([5 / 6, 1 / 6, 5 / 6])
    assert column(page, "observed") == [0.75, 0.25, 0.75]


def test_large_data_are_searched_and_abridged_but_all_candidates_compete(visit, make):
    rng = np.random.default_rng(0)
    big = [(int(i == 199), [*rng.integers(2, size=19) + 5 * (i == 199), 0]) for i in range(200)]
    data = make(*[[(1, [0] * 20), (0, [1] * 20)]] * 1200, big)
    model, weights = bo.MaxEnt(data), dict.fromkeys(data.constraints, 0.1)
    page = visit(live_tableau(model, weights))
    page.get_by_placeholder("Find an input").fill("in1200")
    p = np.sort(model.predict(weights).values[-200:])[::-1]
    assert column(page, "probability") == pytest.approx([*p[:24], p[-1]])
    assert column(page, "observed")[-1] == 1
    assert page.locator("thead .name").count() == 19
    assert "25 of 200 candidates" in page.locator(".omitted").text_content()


def test_past_the_limit_the_commonest_inputs_stay(make, monkeypatch, visit):
    monkeypatch.setattr(live, "MAX_CANDIDATES", 4)
    data = make(*[[(count, [0]), (0, [1])] for count in (5, 1, 9)])
    page = visit(live_tableau(bo.MaxEnt(data), {"C1": 1}))
    assert page.locator("option").all_text_contents() == ["in0", "in2"]
    assert page.get_by_text("the 2 commonest of 3 inputs").is_visible()


def test_trials_of_an_input_are_added_up_only_if_they_are_alike(make):
    a, b, c = [(1, [2]), (0, [1])], [(0, [2]), (3, [1])], [(1, [3]), (0, [1])]
    merged = merge_trials(make(a, a, c, b, inputs="xyxx", groups={"speaker": "ppqq"}))
    assert merged.inputs == ("x", "y", "x")
    assert merged.counts.tolist() == [1, 3, 1, 0, 1, 0]
    assert merged.violations.ravel().tolist() == [2, 1, 2, 1, 3, 1]


def test_other_models_and_other_constraints_are_refused():
    data = bo.load("dutch")
    with pytest.raises(bo.ModelError, match="needs a MaxEnt"):
        live_tableau(bo.OT(data), {})
    with pytest.raises(bo.ModelError, match="Fatih"):
        live_tableau(bo.MaxEnt(data), {"Fatih": 1})


def test_with_several_modes_it_starts_in_one_and_not_between_them(visit, make):
    # The form needs one of two weights to be large, and the mean of both modes fits neither.
    rows = [(500, [0, 3]), (0, [3, 0]), (0, [1, 1])]
    model = bo.MaxEnt(make(rows, candidates="aab", parses="xyz"))
    with pytest.warns(bo.ConvergenceWarning, match="modes"):
        fit = model.fit(seed=1, draws=200)
    page = visit(live_tableau(model, fit))
    assert column(page, "form")[0] > 0.99
    assert page.get_by_text("one of several modes").is_visible()
