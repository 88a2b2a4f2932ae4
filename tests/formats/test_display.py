import html.parser

import pytest
import xarray as xr

import bayesot as bo


@pytest.mark.parametrize(
    ("temperature", "expected"),
    [(0.3, "0.96 0.03 0.00"), (1, "0.67 0.24 0.09"), (3, "0.45 0.32 0.23")],
)
def test_harmonies_and_probabilities(make, temperature, expected):
    data = make([(1, [1, 0]), (0, [0, 1]), (0, [1, 1])])
    weights = xr.DataArray([2.0, 1.0], {"constraint": ["C2", "C1"]})
    shown = bo.show(data, weights, temperature=temperature)
    rows = [line.split() for line in str(shown).splitlines()[3:]]
    assert [row[-2] for row in rows] == ["-1.00", "-2.00", "-3.00"]
    chances = [float(row[-1]) for row in rows]
    assert chances == pytest.approx([float(p) for p in expected.split()], abs=0.006)
    assert rows[0][-1] in shown.html()
    assert rf"-1.00 & {rows[0][-1]} \\" in shown.latex()


def test_labels_stay_text(make):
    labels = ["<script>&", "$x_1^2$ 5% #~\\", "*[a]", "\x1b[31m--"]
    shown = bo.show(make([(1, [1])] * 4, candidates=labels))
    parser, texts = html.parser.HTMLParser(), []
    parser.handle_data = texts.append
    parser.feed(shown.html())
    assert set(labels[:3]) <= set(texts)
    assert r"\$x\_1\textasciicircum{}2\$ 5\% \#\textasciitilde{}\textbackslash{}" in shown.latex()
    assert "\n{}*[a] &" in shown.latex()
    assert "-{}-" in shown.latex()
    assert "\x1b" not in str(shown)


def test_diacritics_take_no_column(make):
    lines = str(bo.show(make([(1, [1])] * 2, candidates=["a\u0303b", "ab"]))).splitlines()
    assert lines[2].replace("\u0303", "") == lines[3]


def test_large_data_are_cut_short_only_on_display(make):
    data = make(*[[(0, [1])] * 25] * 12)
    shown = bo.show(data, {"C1": 1})
    for glimpse in (str(shown), shown._repr_html_(), data._repr_html_()):
        assert "Showing 10 of 12 tableaux, 200 of 300 candidates." in glimpse
    assert str(shown).count("0.040") == 200
    assert [whole().count("0.040") for whole in (shown.text, shown.html, shown.latex)] == [300] * 3


def test_inputs_can_be_chosen(coda):
    assert str(bo.show(coda, inputs="ak")).split()[0] == "ak"
    assert "pat" not in str(bo.show(coda, inputs=["ak"]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": {"Max": 1}}, "no weight: 'Dep' and '\\*Coda'"),
        ({"weights": {"Maxx": 1}}, "Nearest: 'Max'"),
        ({"weights": [1, 2, 3]}, "by name"),
        ({"inputs": ["pot"]}, "Unknown input"),
        ({"temperature": 0}, "above zero"),
    ],
)
def test_faults(coda, options, message):
    with pytest.raises(bo.ModelError, match=message):
        bo.show(coda, **options)
