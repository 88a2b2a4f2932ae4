"""The rankings that satisfy a set of ERCs, and Riggle's r-volume."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property

import numpy as np

from bayesot.priors.rankings import Flat, RankingPrior
from bayesot.ranking import ercs
from bayesot.ranking.basis import Basis
from bayesot.ranking.conflicts import InconsistentError
from bayesot.ranking.contests import Contests
from bayesot.ranking.ercs import ERCs
from bayesot.ranking.exact import Exact, Problem
from bayesot.ranking.graph import MAX_STATES, check_budget
from bayesot.ranking.splitting import split
from bayesot.ranking.weighting import Weighting
from bayesot.tableaux import Floats, Tableaux


def r_volume(data: Tableaux | Iterable[str], *, max_states: int = MAX_STATES) -> int:
    """Count the total rankings that fit the data, exactly (Riggle 2008).

    Parameters
    ----------
    data : Tableaux, or ERCs such as ``["WLe", "LLW"]``
        A ranking fits tableaux when it makes every observed candidate a winner.
    max_states : int
        Past this budget, raise `LimitError`. `OT.fit` can then give an estimate.
    """
    check_budget(max_states)
    rows = ercs.extract(data).ercs if isinstance(data, Tableaux) else ercs.parse(data)
    return count(Basis.free(rows.shape[1]).given(rows), max_states)


def count(basis: Basis | None, max_states: int) -> int:
    """Count the rankings that satisfy a basis, where None stands for inconsistent ERCs."""
    return split(basis, np.ones(basis.k), max_states).count() if basis else 0


class Rankings:
    """The rankings that a prior allows, which `given` narrows down one datum at a time.

    Every quantity is exact, and raises `LimitError` if it needs more than `max_states` states.
    """

    def __init__(
        self,
        constraints: Sequence[str],
        prior: RankingPrior | None = None,
        *,
        max_states: int = MAX_STATES,
    ) -> None:
        check_budget(max_states)
        self.constraints, self.max_states = tuple(constraints), max_states
        self._weighting = Weighting(Flat() if prior is None else prior, constraints)
        self._basis = self._weighting.fixed

    def given(self, new: ERCs) -> "Rankings":
        """Return the rankings that also satisfy `new`: this same object, if all of them do."""
        basis = self._basis.given(new)
        if basis is None:
            raise InconsistentError("None of the remaining rankings satisfies these ERCs.")
        if basis is self._basis:
            return self
        narrower = copy(self)
        narrower._basis = basis
        for cached in ("volume", "dominance"):
            vars(narrower).pop(cached, None)
        return narrower

    @property
    def ercs(self) -> ERCs:
        """ERCs that pick out these rankings, with no needless ERC, W or L."""
        return self._basis.ercs

    @cached_property
    def volume(self) -> int:
        """The number of rankings."""
        return count(self._basis, self.max_states)

    @property
    def log_mass(self) -> float:
        """The log of their prior probability."""
        weighting, budget = self._weighting, self.max_states
        return weighting.log_sum(self._basis, budget) - weighting.log_sum(weighting.fixed, budget)

    @cached_property
    def dominance(self) -> Floats:
        """(above, below): the probability that one constraint outranks another."""
        return self._solve().marginals()[0][0]

    def chances(self, violations: Floats) -> Floats:
        """Return each candidate's probability, for one tableau's (candidate, constraint) array."""
        n = len(violations)
        tableau = Tableaux(
            constraints=self.constraints,
            inputs=("",),
            offsets=np.array([0, n]),
            candidates=("",) * n,
            violations=violations,
            counts=np.zeros(n),
        )
        contests, contender = Contests.of(tableau)
        return np.append(self._solve().wins(contests)[0] / contests.ties, 0)[contender]

    def _solve(self) -> Exact:
        none = Contests.none(len(self.constraints))
        return Exact(Problem(self._weighting, self._basis, none), self.max_states)
