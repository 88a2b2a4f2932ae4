import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

import bayesot as bo
from bayesot import plots
from bayesot.plots.style import shorten


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def fit_of(means, converged=1, **others):
    """Draws that are uniform on each mean plus or minus 1."""
    draws = np.linspace(-1, 1, 2000).reshape(2, -1, 1) + list(means.values())
    variables = {"weight": (("chain", "draw", "constraint"), draws), **others}
    posterior = xr.Dataset(variables, {"chain": [0, 1], "constraint": list(means)})
    root = xr.Dataset(attrs={"converged": converged})
    return xr.DataTree.from_dict({"/": root, "posterior": posterior})


def labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def spans(axes):
    return {(*line.get_xdata().round(2), round(line.get_ydata()[0], 2)) for line in axes.lines}


def test_weights_stand_on_the_rows_of_their_names():
    (axes,) = plots.weights(fit_of({"a": 2, "b": 7, "c": 4})).axes
    assert labels(axes) == ["b", "c", "a"]
    assert {(6.11, 7.89, 0), (3.11, 4.89, 1), (1.11, 2.89, 2), (1.5, 2.5, 2)} < spans(axes)


def test_chains_that_disagree_are_drawn_apart():
    (axes,) = plots.weights(fit_of({"a": 2, "b": 7}, converged=0)).axes
    assert "Not converged" in axes.get_title()
    expected = {(6.25, 6.75, -0.32), (7.25, 7.75, 0.32), (1.25, 1.75, 0.68), (2.25, 2.75, 1.32)}
    assert expected < spans(axes)


def test_estimates_are_matched_by_name():
    data = bo.load("dutch")
    names = data.constraints[::-1]
    run = bo.learn(bo.GLA(), data, trials=500, runs=2, seed=1)
    fit = fit_of({name: 9 - j for j, name in enumerate(names)})
    weight, rank, value = plots.estimates(fit, bo.OT(data).fit(), run).axes
    assert labels(weight) == list(names)
    assert weight.lines[0].get_xdata() == pytest.approx([9, 8, 7, 6, 5])
    assert rank.lines[0].get_xdata() == pytest.approx([3.5, 3.5, 3.5, 3.5, 1])
    assert [s[:, 0].tolist() for s in rank.collections[0].get_segments()[-2:]] == [[2, 5], [1, 1]]
    assert value.lines[0].get_xdata() == pytest.approx(run["value"].values[:, -1, ::-1].ravel())
    with pytest.raises(bo.ModelError, match="same constraints"):
        plots.estimates(fit_of({"a": 1}), run=run)


def test_group_weights_show_each_level():
    own = np.broadcast_to([[1.0, 6.0], [3.0, 8.0]], (2, 1000, 2, 2))
    fit = fit_of(
        {"a": 2, "b": 7},
        town_weight=(("chain", "draw", "town", "constraint"), own),
        town_spread=(("chain", "draw", "town_constraint"), own[:, :, 0] / 10),
    )
    fit["posterior"].coords["town_constraint"] = ["a", "b"]
    left, right = plots.group_weights(fit, "town").axes
    assert labels(left) == ["b", "a"]
    assert left.lines[0].get_xdata() == pytest.approx([6, 1, 8, 3])
    assert right.lines[0].get_xdata() == pytest.approx([0.6, 0.1])
    with pytest.raises(bo.ModelError, match="'town'"):
        plots.group_weights(fit)


@pytest.mark.parametrize(
    ("suffix", "start"), [("pdf", b"%PDF"), ("SVG", b"<?xml"), ("png", b"\x89")]
)
def test_saving_renders_the_ipa_and_gives_the_same_file_twice(tmp_path, suffix, start):
    # A missing glyph is a warning, and so an error here.
    ipa = "".join(map(chr, range(0x250, 0x2B0))) + "ŋçðθβχæøœħˈˌːʰʷʲˠˤt͡ʃn̩ã"
    figure = plots.estimates(fit_of({ipa[i : i + 30]: 2 for i in range(0, len(ipa), 30)}))
    paths = [tmp_path / f"{i}.{suffix}" for i in range(2)]
    plots.save(figure, paths[0])
    figure.set_layout_engine("none")
    plots.save(figure, paths[1])
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].read_bytes().startswith(start)


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(bo.ModelError, match="must end in"):
        plots.save(plt.figure(), tmp_path / "figure")
    assert not list(tmp_path.iterdir())


def test_long_labels_keep_both_ends():
    assert shorten("AGREE(" + "x" * 50 + ",local)", 15) == "AGREE(x…,local)"
    assert shorten("a\nb\x1b") == r"a b\x1b"
