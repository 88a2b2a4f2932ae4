import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayesot as bo
from bayesot import plots


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_learning_curves_show_the_mean_values():
    run = bo.learn(bo.GLA(0.1, initial={"Faith": 0}), bo.load("dutch"), trials=8000, seed=1)
    figure = plots.learning_curves(run)
    assert (legend(figure)[0], legend(figure)[-1]) == ("Faith", "*Coda")
    drawn = figure.axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(drawn, run["value"][..., 0].mean("run"))
    rate, edges, _ = figure.axes[1].patches[0].get_data()
    assert rate @ np.diff(edges) == pytest.approx(float(run["errors"][:, -1].mean()))


def test_labels_stay_text_and_few(make):
    names = ["_a", r"$\bad$", *(f"C{j}" for j in range(76))]
    data = make([(1, [1] + [0] * 77), (0, [0, 1] + [0] * 76)], constraints=names)
    run = bo.learn(bo.GLA(), data, trials=50, runs=2, seed=1)
    figure = plots.learning_curves(run)
    figure.canvas.draw()
    assert [legend(figure)[i] for i in (0, -2, -1)] == [r"$\bad$", "_a", "64 more"]
    assert legend(plots.learning_curves(run.sel(run=0), constraints=["C3"])) == ["C3", "77 more"]


def test_volume_curve():
    figure = plots.volume_curve(bo.learn(bo.RVL(), bo.load("dutch"), runs=3, seed=1))
    np.testing.assert_allclose(2 ** figure.axes[0].lines[-1].get_ydata()[[0, -1]], [120, 24])
    with pytest.raises(bo.ModelError, match="Only RVL"):
        plots.volume_curve(bo.learn(bo.EDCD(), bo.load("dutch"), trials=5))
