"""Published figures, closed forms and real files."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import betaln

import bayesot as bo
from bayesot.datasets import finnish
from bayesot.priors import Beta, Flat, Mallows, MarkednessBias, PlackettLuce
from bayesot.ranking import ercs

SETO = int(
    "16605861755636257591611724036919822959832157647701981122873901762210548294375966379835333699"
    "17440000000000000000"
)


@pytest.mark.parametrize(
    ("strings", "volume"),
    [
        (["WLe", "LLW", "LWW"], 1),
        (["WWeeL", "WeWeL", "eeWWL"], 60),
        (["WLWee", "eWLWe", "eeWLW", "eeeWL"], 1),
        (["WL", "LW"], 0),
        (["eL"], 0),
        (["e" * 30, "W" * 30], math.factorial(30)),
    ],
)
def test_volumes(strings, volume):
    assert bo.r_volume(strings) == volume


def test_riggle():
    assert bo.OT(bo.load("riggle")).fit().most_probable == ("C3", "C1", "C2")


@pytest.mark.parametrize("strength", [-2, 0, 0.5, 3, 200])
def test_dutch(strength):
    post = bo.OT(bo.load("dutch"), MarkednessBias(["Faith"], strength)).fit()
    assert post.volume == 24
    assert post.log_evidence == pytest.approx(-np.logaddexp.reduce(strength * np.arange(5)))
    assert post.dominance.sel(above="Faith", below="Onset") == 1
    assert post.dominance.sel(above="*Coda", below="Onset") == 0.5
    assert post.conditions == ["Faith >> *ComplexOnset, *ComplexCoda, Onset, *Coda"]


def test_finnish():
    found = bo.typology(bo.load("finnish"), Flat(a_priori=[finnish.STRATA]))
    assert sum(found.volumes) == 4320
    assert found.candidate_volumes[::2] == (4320, 4320, 1440, 2160, 864, 0)
    assert_allclose(found.rates[::2], [1, 1, 1 / 3, 1 / 2, 1 / 5, 0])


def test_deletion_and_tagalog():
    found = bo.typology(bo.load("td-deletion"))
    assert found.volumes == (12, 6, 2, 2, 2)
    assert found.candidate_volumes[1:6:2] == (8, 8, 12)
    found = bo.typology(bo.load("tagalog"))
    assert len(found) == 10
    substituting = found.data.violations[:, found.data.constraints.index("NasSub")] == 0
    assert np.array(found.candidate_volumes)[substituting].tolist() == [
        360,
        288,
        240,
        240,
        180,
        144,
    ]


def pairs(k, links):
    return ["".join({a: "W", b: "L"}.get(j, "e") for j in range(k)) for a, b in links]


def test_closed_forms_past_64_constraints():
    assert (
        bo.r_volume(pairs(100, [(2 * i, 2 * i + 1) for i in range(50)]))
        == math.factorial(100) >> 50
    )
    assert bo.r_volume(pairs(100, [(i, i + 1) for i in range(99)])) == 1
    ladder = [(i, i + 2) for i in range(78)] + [(i, i + 1) for i in range(0, 80, 2)]
    assert bo.r_volume(pairs(80, ladder)) == math.comb(80, 40) // 41  # Catalan
    strata = [(a, b) for a in range(70) for b in range(70) if a // 25 < b // 25]
    assert bo.r_volume(pairs(70, strata)) == math.factorial(25) ** 2 * math.factorial(20)


def test_two_long_chains_interleave_evenly():
    post = bo.OT(ercs.as_tableaux(pairs(70, [(i, i + 1) for i in range(69) if i != 39]))).fit()
    assert post.dominance[0, 40] == pytest.approx(40 / 70)
    assert post.dominance[39, 40] == pytest.approx(1 / math.comb(70, 30), rel=1e-9, abs=0)
    assert_allclose(post.ranks[:40] @ post.ranks["rank"], np.arange(1, 41) * 71 / 41)


def test_biased_priors_stay_exact_on_many_constraints():
    data = ercs.as_tableaux(["W" + "L" * 49])
    post = bo.OT(data, MarkednessBias(["C1"], 0.1)).fit(exact=True)
    assert post.log_evidence == pytest.approx(-np.log(np.exp(0.1 * np.arange(50)).sum()))
    post = bo.OT(data, PlackettLuce({"C1": 7, "C2": 3})).fit(exact=True)
    assert post.log_evidence == pytest.approx(np.log(7 / 58))
    assert post.dominance[1, 2] == pytest.approx(3 / 4)
    post = bo.OT(data, Mallows(["C2", "C3"], 2)).fit(exact=True)
    assert post.dominance[1, 2] == pytest.approx(1 / (1 + np.exp(-2)))


@pytest.mark.parametrize(("right", "wrong"), [(60, 0), (500, 3), (9_000, 1_000), (8_000_000, 50)])
def test_estimated_slip_is_a_beta_posterior(make, right, wrong):
    post = bo.OT(make([(right, [0]), (wrong, [1])]), slip="estimate").fit()
    # Half the slip is the error rate, whose posterior has no mass to speak of above a half.
    a, b = wrong + 1, right + 1
    assert post.log_evidence == pytest.approx(np.log(2) + betaln(a, b), abs=1e-7)
    assert post.slip.mean == pytest.approx(2 * a / (a + b), rel=1e-7)
    assert post.slip.sd == pytest.approx(2 * np.sqrt(a * b / (a + b + 1)) / (a + b), rel=1e-6)


def test_one_token_is_predicted_by_the_prior_mean_of_the_slip(make):
    post = bo.OT(make([(0, [0]), (1, [1])]), slip=Beta(0.3, 0.7)).fit()
    assert post.log_evidence == pytest.approx(np.log(0.3 / 2))


def test_erc_files(corpus):
    folder = corpus.parent / "ercs"
    for line in (folder / "volumes.tsv").read_text().splitlines()[1:]:
        name, volume = line.split()
        assert bo.r_volume((folder / name).read_text().split()) == int(volume)


def test_real_tableaux(corpus):
    assert bo.r_volume(bo.read(corpus / "otsoft/TinyIllustrativeFile.txt")) == 6
    ilokano = bo.read(corpus / "otsoft/IlokanoHiatusResolution.txt")
    assert (bo.r_volume(ilokano), len(bo.typology(ilokano))) == (34_560, 12)
    kinyambo = bo.typology(bo.read(corpus / "spot/AMP2018_kinyambo_tableau.txt"))
    assert kinyambo.volumes == (6, 5, 4, 3, 2, 2, 1, 1)
    japanese = bo.typology(bo.read(corpus / "spot/AMP2018_japanese_tableau.txt"))
    assert (len(japanese), sum(japanese.volumes)) == (274, math.factorial(12))


def test_seto(corpus):
    data = bo.read(corpus / "vesik/seto.txt")
    post = bo.OT(data).fit(exact=True)
    assert bo.r_volume(data) == post.volume == SETO
    strings = ercs.spell(post.problem.basis.ercs)
    for a, b in np.random.default_rng(0).permutation(78)[:20].reshape(-1, 2):
        share = bo.r_volume(strings + pairs(78, [(a, b)])) / SETO
        assert post.dominance[a, b] == pytest.approx(share, rel=1e-10)
    draws = post.sample(1000, seed=1).values
    assert all(
        post.probability(row) == pytest.approx(1 / SETO, abs=0, rel=1e-9) for row in draws[:20]
    )
    assert len(set(map(tuple, draws))) == 1000
