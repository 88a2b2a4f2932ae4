import csv
import html
import re
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bayesot as bo
from bayesot import plots
from bayesot.report import analysis, words, write_report
from bayesot.report.analysis import analyse
from bayesot.report.findings import findings
from bayesot.sampling import posterior


def claims(found):
    return [point.claim for points in found.values() for point in points]


def text(report):
    return html.unescape(report.path.read_text(encoding="utf-8"))


def sections(report):
    return re.findall(r'<section id="(\w+)"', text(report))[1:]


def table(report, name):
    return pd.read_csv(report.path.parent / "tables" / f"{name}.csv", index_col=0)


def assert_links_lead_somewhere(report):
    for link in re.findall(r'(?:href|src)="(?!data:)([^"]*)"', report.path.read_text("utf-8")):
        if link.startswith("#"):
            assert link[1:] in ["findings", *sections(report)]
        else:
            assert (report.path.parent / link).is_file()


@pytest.fixture
def no_figures(monkeypatch):
    """Draw the figures but skip their rendering, which is most of a small report's time."""

    def save(figure, path):
        path.parent.mkdir(exist_ok=True)
        path.touch()

    monkeypatch.setattr(plots, "save", save)


def test_dutch_says_what_is_known_of_it(dutch_report):
    expected = [
        "Faith is on top: that is certain.",
        "24 of 120 rankings fit the data.",
        "The order among *ComplexOnset, *ComplexCoda, Onset and *Coda comes from the learner's "
        "path, not from the data.",
        "The MaxEnt weights have no finite maximum likelihood.",
        "All 5 MaxEnt weights lean on the prior.",
    ]
    for claim in expected:
        assert claim in claims(dutch_report.findings)
        assert claim in text(dutch_report)
        assert claim in " ".join(repr(dutch_report).split())
    assert "Caution" not in text(dutch_report)
    assert_links_lead_somewhere(dutch_report)


def test_dutch_files_hold_the_reference_numbers(dutch_report):
    data = bo.load("dutch")
    weights = table(dutch_report, "weights").loc[list(data.constraints)]
    np.testing.assert_allclose(weights["mean"], [22.72, 4.71, 3.85, 4.36, 3.41], atol=0.6)
    dominance = table(dutch_report, "dominance")
    assert (dominance.loc["Faith", "Onset"], dominance.loc["Onset", "*Coda"]) == (1, 0.5)
    ranks = table(dutch_report, "estimates")["ot_mean_rank"]
    assert ranks.tolist() == pytest.approx([1, 3.5, 3.5, 3.5, 3.5])
    model, fit = bo.open_fit(dutch_report.path.parent / "fit.nc")
    assert model.data == data
    np.testing.assert_allclose(fit.posterior["weight"].mean(["chain", "draw"]), weights["mean"])
    record = table(dutch_report, "record")["value"]
    assert (record["SHA-256 of the data"], record["Seed"]) == (data.checksum, "1")
    assert "HalfNormal" in record["MaxEnt"] and f"bayesot {bo.__version__}" in record["Versions"]
    assert not plt.get_fignums()


def test_where_no_ranking_fits_the_rest_still_runs(hostile_report):
    assert "No single ranking fits the data." in claims(hostile_report.findings)
    assert not any("certain" in claim for claim in claims(hostile_report.findings))
    assert {"weights", "rankings", "learner", "diagnostics"} < set(sections(hostile_report))
    assert_links_lead_somewhere(hostile_report)


def test_labels_stay_text_in_every_file(hostile_report):
    folder = hostile_report.path.parent
    assert hostile_report.path.read_text("utf-8").count("<script") == 1
    assert "\x1b" not in repr(hostile_report)
    for path in folder.glob("figures/*.svg"):
        assert not any("script" in node.tag for node in ElementTree.parse(path).iter())
    for path in folder.glob("tables/*.csv"):
        rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert not [cell for row in rows for cell in row if cell.startswith("=")]


def test_a_single_ranking_is_named_and_nothing_is_blamed_on_the_learner():
    found = findings(analyse(bo.load("riggle"), 1))
    first = found["What the data determine"][0]
    assert (first.claim, first.detail) == (
        "Just 1 of 6 rankings fits the data.",
        "It is C3 >> C1 >> C2.",
    )
    assert not any("learner's path" in claim for claim in claims(found))


def test_identified_weights_are_told_from_confounded_and_idle_ones(make):
    data = make(
        [(900, [0, 0, 0, 0]), (100, [1, 0, 0, 0])], [(800, [0, 0, 0, 0]), (200, [0, 1, 1, 0])]
    )
    result = analyse(data, 1)
    assert result.weights.loc["C1", "mean"] == pytest.approx(np.log(9), abs=0.02)
    assert result.combinations["mean"].to_dict() == {
        "w(C2) + w(C3)": pytest.approx(np.log(4), abs=0.02)
    }
    assert {
        "1 of the 4 MaxEnt weights rests on the data, not on the prior.",
        "The weights of C2 and C3 can be known only in combination.",
        "The data fix 1 combination of confounded weights.",
        "C4 never decides anything.",
    } < set(claims(findings(result)))


def test_without_observations_it_gives_the_typology(tmp_path):
    report = write_report(bo.load("tagalog"), tmp_path)
    assert "The constraints generate 10 languages." in claims(report.findings)
    assert sections(report) == ["typology", "live", "checks", "omitted", "record"]
    assert table(report, "typology").index.to_numpy().sum() == 720
    assert_links_lead_somewhere(report)


def test_proportions_get_a_mode_and_a_request_for_tokens(make, tmp_path, no_figures):
    data = make([(0.75, [0, 1]), (0.25, [1, 0])], [(0.9, [0, 0]), (0.1, [1, 0])])
    report = write_report(data, tmp_path)
    assert "--tokens-per-input" in repr(report) and "--tokens-per-input" in text(report)
    # At the mode, the pull of the prior balances the gap between observed and predicted rates.
    w1, w2 = table(report, "weights").loc[["C1", "C2"], "weight"]
    assert 0.75 - expit(w1 - w2) == pytest.approx(-w2 / 100, abs=1e-4)
    assert 0.9 - expit(w1) == pytest.approx((w1 + w2) / 100, abs=1e-4)
    assert "learner" in sections(report) and not (tmp_path / "fit.nc").exists()
    assert_links_lead_somewhere(report)


@pytest.fixture
def speakers(make):
    tableaux = [[(n, [0]), (100 - n, [1])] for n in (60, 75, 80, 90, 97)]
    return make(*tableaux, inputs=["x"] * 5, groups={"speaker": list("abcde")})


def test_speakers_get_weights_of_their_own(speakers, tmp_path, no_figures):
    report = write_report(speakers, tmp_path)
    own = table(report, "groups")["C1"]
    assert list(own.index) == list("abcde") and own.is_monotonic_increasing
    assert "The weight of C1 clearly differs by speaker." in claims(report.findings)
    assert own["c"] == pytest.approx(np.log(4), abs=0.15)
    assert_links_lead_somewhere(report)


def test_too_many_speakers_are_pooled_and_the_page_says_so(speakers, monkeypatch):
    monkeypatch.setattr(analysis, "MAX_GROUP_WEIGHTS", 4)
    result = analyse(speakers, 1)
    assert not result.groups and "pooled" in result.left_out["Weights for each group"]


def test_a_fit_that_did_not_converge_leads_the_page(make, tmp_path, no_figures, monkeypatch):
    monkeypatch.setattr(posterior, "MAX_RHAT", 0.5)
    monkeypatch.setattr(posterior, "_ATTEMPTS", 1)
    rows = [(30, [0, 1]), (10, [1, 1]), (0, [1, 0])]
    report = write_report(make(rows, candidates="aba", parses="xyz"), tmp_path)
    assert "did not converge" in text(report).partition('<section id="findings"')[0]
    assert "did not converge" in repr(report)
    assert "What the data determine" not in report.findings
    assert not {"rankings", "learner"} & set(sections(report))
    assert "hidden structure" in report.analysis.left_out["Optimality Theory"]
    assert_links_lead_somewhere(report)


def test_the_folder_of_the_data_is_refused(tmp_path):
    with pytest.raises(bo.ModelError, match="is an input"):
        write_report(replace(bo.load("tagalog"), source=str(tmp_path)), tmp_path)


def test_the_page_does_not_reveal_the_authors_folders(tmp_path):
    data = replace(bo.load("tagalog"), source=str(tmp_path / "private" / "data.txt"))
    page = text(write_report(data, tmp_path / "out"))
    assert "<h1>data.txt</h1>" in page and "private" not in page


def test_hungarian_rests_on_the_data(corpus):
    result = analyse(bo.read(corpus / "maxent-ot/sample_hu_wug.txt"), 1)
    assert "All 10 MaxEnt weights rest on the data, not on the prior." in claims(findings(result))
    assert result.weights["mean"].iloc[:2].tolist() == pytest.approx([3.667, 2.296], abs=0.04)


def test_inputs_with_one_token_each_are_pooled_to_find_the_misfit(make):
    # One weight cannot give 90% at one violation and 50% at two, but no single token shows it.
    singles = [[(i % 10 > 0, [0]), (i % 10 == 0, [1])] for i in range(300)]
    singles += [[(i % 2, [0]), (1 - i % 2, [2])] for i in range(300)]
    found = findings(analyse(make(*singles), 1))
    assert "MaxEnt clearly misses the rates of 2 violation patterns out of 2." in claims(found)


def test_equal_values_are_not_written_as_a_ranking():
    assert words.ranking({"a": 1, "b": 3, "c": 3, "d": 0}, 3) == "b = c >> a, with 1 more below"


def test_counts_past_the_range_of_a_float_are_written_out():
    assert (words.large(34_560), words.large(10**400 * 1666)) == ("34,560", "1.67 × 10⁴⁰³")


@pytest.mark.parametrize(
    ("tableaux", "expected"),
    [
        ([[(450, [1, 0]), (550, [0, 0])]], []),  # C2 is idle.
        ([[(450, [1, 0]), (550, [0, 0])], [(0, [0, 1]), (1, [0, 0])]], []),  # It has one token.
        ([[(560, [1, 0, 0]), (440, [0, 1, 1])], [(500, [1, 0, 0]), (500, [0, 1, 0])]], []),
        ([[(100, [1, 0]), (900, [0, 1])]], ["C1 has the largest MaxEnt weight."]),
    ],
)
def test_an_order_that_comes_from_the_prior_is_not_credited_to_the_data(make, tableaux, expected):
    found = claims(findings(analyse(make(*tableaux), 1)))
    assert [claim for claim in found if "largest" in claim or "data order" in claim] == expected
