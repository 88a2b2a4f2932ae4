import pytest

from bayesot import ModelError
from bayesot.priors import Flat, Mallows, MarkednessBias, Pairwise, PlackettLuce


def test_hierarchies_mix_constraints_and_strata():
    prior = Flat(a_priori=[(["A", "B"], "C", "D"), ("A", "B")])
    assert prior.fixed_pairs("ABCD") == [(0, 2), (1, 2), (2, 3), (0, 1)]


def test_one_name_is_not_read_as_letters():
    assert MarkednessBias("Faith") == MarkednessBias(["Faith"])


@pytest.mark.parametrize(
    ("make_prior", "message"),
    [
        (lambda: Flat(a_priori=["Max", "Dep"]), "list of hierarchies"),
        (lambda: MarkednessBias([]), "one or more"),
        (lambda: MarkednessBias(["A"], float("inf")), "strength"),
        (lambda: Mallows(["A", "B", "A"]), "twice"),
        (lambda: PlackettLuce({"A": 0}), "worth of 'A'"),
        (lambda: PlackettLuce([1, 2]), "by name"),
        (lambda: Pairwise({("A", "A"): 1}), "two different"),
    ],
)
def test_refusals(make_prior, message):
    with pytest.raises(ModelError, match=message):
        make_prior()
