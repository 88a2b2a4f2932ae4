import matplotlib.pyplot as plt
import numpy as np
import pytest

import bayesot as bo


@pytest.fixture(autouse=True)
def close():
    yield
    plt.close("all")


def test_points_and_the_label_of_a_misfit(make):
    data = make([(1, [0]), (3, [1])], [(0, [0]), (0, [2])], inputs=["$a$", "unseen"])
    figure = bo.plots.observed_predicted(bo.MaxEnt(data).rates({"C1": np.log(4)}))
    (axes,) = figure.axes
    points = np.asarray(axes.collections[-1].get_offsets())
    assert points == pytest.approx(np.array([[0.8, 0.25], [0.2, 0.75]]))
    assert [(t.get_text(), t.get_parse_math()) for t in axes.texts] == [("$a$ → out1", False)]


def test_many_forms_become_a_density_with_binned_means(make):
    data = make(*([(i % 4 > 0, [0]), (i % 4 == 0, [1])] for i in range(400)))
    axes = bo.plots.observed_predicted(bo.MaxEnt(data).rates({"C1": np.log(7)})).axes[0]
    assert axes.collections[0].get_array().sum() == 800
    means = np.asarray(axes.collections[-1].get_offsets())
    assert means == pytest.approx(np.array([[1 / 8, 0.25], [7 / 8, 0.75]]))


def test_rates_without_observations_are_refused(make):
    with pytest.raises(bo.ModelError, match="no observations"):
        bo.plots.observed_predicted(bo.MaxEnt(make([(0, [0]), (0, [1])])).rates({"C1": 1}))
