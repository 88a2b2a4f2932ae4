import matplotlib.pyplot as plt
import pytest
from numpy.testing import assert_allclose

import bayesot as bo
from bayesot import plots
from bayesot.ranking import ercs


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def fit(strings, names=None):
    return bo.OT(ercs.as_tableaux(strings, names)).fit()


def test_dominance_is_sorted_by_rank_and_labels_stay_text():
    figure = plots.dominance(fit(["LWe"], ["$\\bad$", "top", "free"]))
    figure.canvas.draw()
    axes = figure.axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["top", "free", "$\\bad$"]
    assert_allclose(axes.images[0].get_array()[0, 1:], [2 / 3, 1])


def test_hasse_draws_no_implied_line():
    post = fit(["WLLe", "eWLe"], list("ABCD"))
    axes = plots.hasse(post).axes[0]
    assert [line.get_linestyle() for line in axes.lines] == ["-", "-"]
    heights = {text.get_text(): text.get_position()[1] for text in axes.texts}
    assert heights["A"] > heights["B"] > heights["C"] > heights["Without lines: D"]
    axes = plots.hasse(post, probable=0.7).axes[0]
    assert sorted(line.get_linestyle() for line in axes.lines) == ["-", "-", "--", "--"]
    assert [text.get_text() for text in axes.texts].count(".75") == 2


def test_nearly_certain_is_not_drawn_as_certain(make):
    post = bo.OT(make([(5000, [0, 1]), (0, [1, 0])]), slip=0.1).fit()
    assert [line.get_linestyle() for line in plots.hasse(post).axes[0].lines] == ["--"]
    assert [text.get_text() for text in plots.dominance(post).axes[0].texts] == [">.99", "<.01"]


def test_hasse_without_any_ranking():
    axes = plots.hasse(fit(["ee"])).axes[0]
    assert not axes.lines and axes.texts[0].get_text() == "Without lines: C1, C2"


@pytest.mark.parametrize(
    ("probable", "keys"), [(0.9, ["certain"]), (0.7, ["certain", "probability at least 0.7"])]
)
def test_hasse_explains_only_the_lines_that_it_draws(probable, keys):
    legend = plots.hasse(fit(["WLLe", "eWLe"]), probable).axes[0].get_legend()
    assert [text.get_text() for text in legend.get_texts()] == keys
