"""Random problems, and their answers by enumeration straight from the definitions."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.stats import beta

import bayesot as bo
from bayesot import priors
from bayesot.ranking import ercs


def prior_weight(prior, ranking):
    above = set(combinations(ranking, 2))
    for hierarchy in prior.a_priori:
        for upper, lower in combinations(hierarchy, 2):
            if any((a, b) not in above for a in upper for b in lower):
                return 0.0
    match prior:
        case priors.MarkednessBias(faithfulness=faith):
            return np.exp(prior.strength * sum(a not in faith and b in faith for a, b in above))
        case priors.Mallows():
            opposite = sum((b, a) in above for a, b in combinations(prior.order, 2))
            return np.exp(-prior.strength * opposite)
        case priors.Pairwise():
            return np.exp(sum(theta for pair, theta in prior.theta.items() if pair in above))
        case priors.PlackettLuce():
            worths = np.array([prior.worths.get(name, 1.0) for name in ranking])
            return np.prod(worths / worths[::-1].cumsum()[::-1])
    return 1.0


class Enumeration:
    """Every ranking with its prior probability, and the joint probability with the data."""

    def __init__(self, data, prior, slip=0.0):
        self.data = data
        self.orders = np.array(list(permutations(range(len(data.constraints)))))
        self.rankings = [tuple(data.constraints[c] for c in order) for order in self.orders]
        weights = np.array([prior_weight(prior, ranking) for ranking in self.rankings])
        self.prior = weights / weights.sum()
        if isinstance(slip, priors.Beta):
            # With slip = sin(angle)^2, half-integer Beta densities are smooth.
            x, w = np.polynomial.legendre.leggauss(40)
            angle = (x + 1) * np.pi / 4
            self.slips = np.sin(angle) ** 2
            density = beta.pdf(self.slips, slip.alpha, slip.beta)
            self.slip_weights = w * np.pi / 4 * np.sin(2 * angle) * density
        else:
            self.slips, self.slip_weights = np.array([slip]), np.ones(1)
        self.tokens = self.token_probabilities(data)
        self.joint = self.joint_with(data.counts)
        self.evidence = self.joint.sum()
        self.posterior = self.joint.sum(axis=0) / (self.evidence or 1)

    def wins(self, data):
        alive = np.ones((len(self.orders), data.n_candidates), bool)
        for column in self.orders.T:
            marks = np.where(alive, data.violations.T[column], np.inf)
            alive &= marks == np.minimum.reduceat(marks, data.offsets[:-1], axis=1)[:, data.tableau]
        return alive

    def token_probabilities(self, data):
        wins = self.wins(data).astype(float)
        wins /= np.add.reduceat(wins, data.offsets[:-1], axis=1)[:, data.tableau]
        slips = self.slips[:, None, None]
        return (1 - slips) * wins + slips / data.sizes[data.tableau]

    def joint_with(self, counts):
        seen = np.flatnonzero(counts)
        likelihood = (self.tokens[..., seen] ** counts[seen]).prod(axis=-1)
        return self.slip_weights[:, None] * self.prior * likelihood

    def predict(self, data):
        return np.einsum("sr,src->c", self.joint, self.token_probabilities(data)) / self.evidence

    @property
    def volume(self):
        fits = self.wins(self.data)[:, self.data.counts > 0].all(axis=1)
        return int((fits & (self.prior > 0)).sum())

    @property
    def dominance(self):
        place = self.orders.argsort(axis=1)
        return np.tensordot(self.posterior, place[:, :, None] < place[:, None], 1)

    @property
    def ranks(self):
        place = self.orders.argsort(axis=1)
        return np.tensordot(self.posterior, place[:, :, None] == np.arange(place.shape[1]), 1)


def random_tableaux(rng, k, n_tableaux):
    """Tableaux without counts: sparse or dense, with duplicates, twins and idle constraints."""
    sizes = rng.integers(1, 5, n_tableaux) + (rng.random(n_tableaux) < 0.7)
    offsets = np.append(0, sizes.cumsum())
    violations = rng.integers(0, 3, (offsets[-1], k)).astype(float)
    violations *= np.repeat(rng.random((n_tableaux, k)) < rng.choice([0.35, 0.6, 1]), sizes, axis=0)
    if rng.random() < 0.4:
        violations[1:2] = violations[0]
    if rng.random() < 0.3:
        violations[:, rng.integers(k)] = 0
    if rng.random() < 0.3:
        violations[:, rng.integers(k)] = violations[:, rng.integers(k)]
    return bo.Tableaux(
        constraints=[f"C{j + 1}" for j in range(k)],
        inputs=[f"in{t}" for t in range(n_tableaux)],
        offsets=offsets,
        candidates=[f"out{i}" for i in range(offsets[-1])],
        violations=violations,
        counts=np.zeros(offsets[-1]),
    )


def random_prior(rng, kind, target):
    """A prior of the given kind, whose a priori rankings the ranking `target` has."""
    k, fixed = len(target), []
    if k > 2 and rng.random() < 0.4:
        chosen = [target[i] for i in np.sort(rng.permutation(k)[: rng.integers(2, k + 1)])]
        cut = rng.integers(1, len(chosen))
        fixed = [(chosen[:cut], chosen[cut:])] if rng.random() < 0.7 else [chosen]
    some = [target[i] for i in rng.permutation(k)[: rng.integers(1, k + 1)]]
    pairs = [pair for pair in permutations(some, 2) if rng.random() < 0.5]
    arguments = {
        "Flat": (),
        "MarkednessBias": (some, rng.normal()),
        "Mallows": (some, rng.normal()),
        "PlackettLuce": ({name: rng.choice([0.2, 3.0, 3.0, 7.0]) for name in some},),
        "Pairwise": ({pair: rng.normal() for pair in pairs},),
    }
    return getattr(priors, kind)(*arguments[kind], a_priori=fixed)


def random_problem(rng, kind, k, noisy=False):
    """Data from a random ranking, a prior that allows it, and wugs."""
    data = random_tableaux(rng, k, rng.integers(1, 7))
    target = rng.permutation(k)
    counts = np.zeros(data.n_candidates)
    for start, stop in zip(data.offsets, data.offsets[1:], strict=False):
        rows = [tuple(row) for row in data.violations[start:stop, target]]
        for i, row in enumerate(rows):
            if row == min(rows) or (noisy and rng.random() < 0.3):
                counts[start + i] = rng.choice([0, 1, 1, 1, 2])
    prior = random_prior(rng, kind, [data.constraints[c] for c in target])
    return data.with_counts(counts), prior, random_tableaux(rng, k, 3)


@pytest.fixture(params=["Flat", "MarkednessBias", "Mallows", "PlackettLuce", "Pairwise"])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def enumeration():
    return Enumeration


@pytest.fixture(scope="session")
def problem():
    return random_problem


@pytest.fixture(scope="session")
def random_ercs():
    def random_ercs(rng, k, n, most_wins=2, most_losses=2):
        order, rows = rng.permutation(k), np.zeros((n, k), np.int8)
        for row in rows:
            wins, losses = rng.integers(1, most_wins + 1), rng.integers(1, most_losses + 1)
            places = rng.permutation(k)[: wins + losses]
            places = np.roll(places, -places.argmin())
            row[order[places[:wins]]], row[order[places[wins:]]] = 1, -1
        return ercs.spell(rows)

    return random_ercs
