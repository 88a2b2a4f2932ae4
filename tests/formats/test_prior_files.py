import pytest

import bayesot as bo
from bayesot.priors.weights import Normal

BARE = "Max|1.5|8\n*Coda|0|2\n"


@pytest.mark.parametrize(
    ("head", "scale", "sds"),
    [
        ("Constraint|Mu|Sigma\n", None, (8, 2)),
        ("Priors\n\nname|mean|variance\n", None, (8**0.5, 2**0.5)),
        ("", "sd", (8, 2)),
        ("", "mgt", (2, 1)),
    ],
)
@pytest.mark.parametrize("delimiter", "\t,; ")
def test_each_convention(save, head, scale, sds, delimiter):
    text = head.removeprefix("Priors\n" * (delimiter == " ")) + BARE
    priors = bo.read_priors(save(text, delimiter=delimiter), scale=scale)
    assert priors == {"Max": Normal(1.5, sds[0]), "*Coda": Normal(0, sds[1])}


def test_columns_are_found_by_name(save):
    path = save("sigma|Constraint|mu\n0,5|Max|1,5\n", delimiter=";")
    assert bo.read_priors(path) == {"Max": Normal(1.5, 0.5)}


@pytest.mark.parametrize(
    ("text", "scale", "message"),
    [
        (BARE, None, "does not say what its scale is"),
        ("name|mu|sigma^2\n" + BARE, None, "does not say"),
        (BARE + "Max|0|1\n", "sd", "line 3.*listed twice"),
        (BARE + "Dep|0|0\n", "sd", "line 3.*above zero"),
        (BARE + "Dep||1\n", "sd", "line 3.*finite mean"),
        (BARE + "Dep|0|wide\n", "sd", "line 3.*'wide'"),
        (BARE + "Dep|0|1|4\n", "sd", "three columns"),
    ],
)
def test_faults(save, text, scale, message):
    with pytest.raises(bo.DataError, match=message):
        bo.read_priors(save(text), scale=scale)


def test_the_grammar_tools_weights_are_the_mode(corpus):
    priors = bo.read_priors(corpus / "mgt/JLConstraint.txt", scale="mgt")
    lines = (corpus / "mgt/JLOutput.txt").read_text().splitlines()
    theirs = [float(line.split("\t")[1]) for line in lines if "(mu=" in line]
    mode = bo.MaxEnt(bo.read(corpus / "mgt/JapaneseLoanword.txt"), priors=priors).mode()
    assert mode.weights.values == pytest.approx(theirs, abs=0.02)
