from contextlib import nullcontext

import numpy as np
import pytest

import bayesot as bo


@pytest.mark.parametrize("seed", range(10))
def test_dutch_posterior(seed, agrees):
    model = bo.MaxEnt(bo.load("dutch"))
    fit = model.fit(seed=seed)
    assert not fit["sample_stats"]["diverging"].any()
    assert fit.azstats.rhat()["weight"].max() <= 1.01
    assert fit.azstats.ess()["weight"].min() >= 400
    means, sds = [22.72, 4.71, 3.85, 4.36, 3.41], [5.40, 3.51, 3.05, 3.35, 2.93]
    agrees(fit["posterior"]["weight"], means, sds)
    assert model.log_evidence(fit) == pytest.approx(-4.173, abs=0.1)


def test_dutch_inventory_has_closed_form_weights(agrees):
    model = bo.MaxEnt(bo.load("dutch-inventory"))
    expected = np.log([8011 / 362, 4602 / 393, 8011 / 1626, 5004 / 4602])
    assert model.max_likelihood().weights.values == pytest.approx(expected, abs=1e-6)
    assert model.mode().weights.values == pytest.approx(expected, abs=2e-4)
    agrees(model.fit(seed=1)["posterior"]["weight"], expected, slack=0.002)


def test_hungarian(corpus, agrees):
    model = bo.MaxEnt(bo.read(corpus / "maxent-ot/sample_hu_wug.txt"))
    best = model.max_likelihood()
    weights = [3.5805, 2.2228, 0.9498, 1.0525, 1.9393, 1.0370, 0.4330, 0.3680, 0.6881, 0.8041]
    assert best.weights.values == pytest.approx(weights, abs=2e-4)
    assert best.log_likelihood == pytest.approx(-695.7296, abs=1e-4)
    fit = model.fit(seed=1)
    means = [3.667, 2.296, 0.955, 1.059, 1.961, 1.050, 0.443, 0.382, 0.695, 0.903]
    sds = [0.334, 0.347, 0.171, 0.169, 0.225, 0.192, 0.174, 0.173, 0.147, 0.516]
    agrees(fit["posterior"]["weight"], means, sds)
    assert model.log_evidence(fit) == pytest.approx(-729.01, abs=0.1)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("otsoft/TinyIllustrativeFile.txt", -0.0791),
        ("otsoft/IlokanoHiatusResolution.txt", -0.5079),
        ("otsoft/AnttilaFinnishGenitivePlurals.txt", -923.0053),
        ("gouskova/russian_preps_linzen_et_al_2013_grammar.txt", -13.8620),
        ("mgt/JapaneseLoanword.txt", -693.6453),
        ("maxent-ot/sample_hu_wug.txt", -695.7299),
        ("maxent-ot/hu_simul_response.txt", -1179.7979),
        ("maxent-ot/Shona_tableaux.csv", -874.1352),
        ("persian/fleischhacker_global.csv", -1109.9522),
        ("persian/speakers", -1109.9522),
        ("vesik/seto.txt", -0.2393),
        ("finnsyll/MaxEntInput.csv", -4729.4614),
    ],
)
def test_corpus_modes(corpus, name, expected):
    data = bo.read(corpus / name)
    with pytest.warns(bo.DataWarning, match="as counts") if data.proportions else nullcontext():
        mode = bo.MaxEnt(data).mode()
    assert mode.log_likelihood == pytest.approx(expected, abs=1e-4)


def test_tesar_and_smolensky_mode_gets_every_form(corpus):
    data = bo.read(corpus / "prickett/ts1.csv")
    model = bo.MaxEnt(data)
    rates = model.rates(model.mode()).to_dataframe()
    assert rates.loc[rates.groupby("input")["mean"].idxmax(), "observed"].sum() == 62


def test_persian_speakers_converge(corpus):
    fit = bo.MaxEnt(bo.read(corpus / "persian/speakers"), by="speaker").fit(seed=1)
    assert fit["posterior"]["speaker_weight"].shape[2:] == (19, 9)
    assert fit["posterior"]["speaker_weight"].min() >= 0
    assert fit.attrs["converged"]


@pytest.mark.parametrize(
    ("temperature", "expected"),
    [
        (0.3, [0.96, 0.03, 0.00]),
        (1, [0.67, 0.24, 0.09]),
        (3, [0.45, 0.32, 0.23]),
        (1e-300, [1, 0, 0]),
        (np.inf, [1 / 3] * 3),
    ],
)
def test_a_tableau_is_a_softmax(make, temperature, expected):
    model = bo.MaxEnt(make([(0, [1]), (0, [2]), (0, [3])]))
    p = model.predict({"C1": 1}, temperature=temperature)
    assert p.values == pytest.approx(expected, abs=0.005)
