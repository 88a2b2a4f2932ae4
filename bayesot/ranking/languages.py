"""Factorial typology, with the volume and prior probability of each language."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayesot.errors import LimitError
from bayesot.priors.rankings import Flat, RankingPrior
from bayesot.ranking import bits, ercs, labels
from bayesot.ranking.basis import Basis
from bayesot.ranking.contests import Contests
from bayesot.ranking.graph import MAX_STATES, Graph, check_budget
from bayesot.ranking.survivors import Survey, survey
from bayesot.ranking.weighting import Weighting
from bayesot.tableaux import Floats, Ints, Tableaux, checked

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


@dataclass(frozen=True, eq=False, repr=False)
class Typology:
    """The languages that the rankings generate, most probable first.

    ``len(typology)`` counts them, and ``typology[i]`` gives one output for each tableau. Of
    candidates that tie, the first stands for all.

    Attributes
    ----------
    volumes : tuple of int
        How many of the rankings that the prior allows generate each language.
    probabilities : array (language,)
        Their prior probabilities.
    """

    data: Tableaux
    prior: RankingPrior
    volumes: tuple[int, ...]
    probabilities: Floats
    _winners: Ints  # (language, distinct tableau): a contender
    _contender: Ints  # For each candidate, or -1 if it is bounded.
    _tableau: Ints  # For each tableau, the distinct one.

    def __len__(self) -> int:
        return len(self.volumes)

    def __getitem__(self, language: int) -> tuple[str, ...]:
        return tuple(self.data.candidates[row] for row in self.winners(language))

    def winners(self, language: int) -> Ints:
        """Return the row of the winning candidate in each tableau."""
        rows = np.flatnonzero(self._wins(language))
        return rows[np.searchsorted(rows, self.data.offsets[:-1])]

    def _wins(self, language: int) -> ercs.Mask:
        return self._contender == self._winners[language][self._tableau][self.data.tableau]

    def conditions(self, language: int) -> list[str]:
        """Return the ERCs that generate a language, with no needless ERC, W or L."""
        rows = ercs.extract(self.data.with_counts(self._wins(language))).ercs
        return ercs.spell(Basis.free(rows.shape[1]).given(rows).ercs)  # type: ignore[union-attr]

    @cached_property
    def attested(self) -> Ints:
        """The languages in which every observed candidate wins."""
        seen = np.flatnonzero(self.data.counts)
        pairs = np.column_stack([self._tableau[self.data.tableau[seen]], self._contender[seen]])
        tableau, contender = np.unique(pairs, axis=0).T
        return np.flatnonzero((self._winners[:, tableau] == contender).all(axis=1))

    @cached_property
    def candidate_volumes(self) -> tuple[int, ...]:
        """For each candidate, the number of rankings under which it wins."""
        return tuple(self._total(np.array(self.volumes, object)).tolist())

    @cached_property
    def rates(self) -> xr.DataArray:
        """Each candidate's probability, if every token comes from a fresh draw of the ranking.

        Under a flat prior with strata this is Anttila's (1997) prediction of variant rates.
        """
        key = self.data.tableau * (self._contender.max() + 2) + self._contender + 1
        _, group, ties = np.unique(key, return_inverse=True, return_counts=True)
        rates = self._total(self.probabilities) / ties[group]
        return labels.by_candidate(self.data, "probability", rates, None)

    def _total(self, values: np.ndarray) -> np.ndarray:
        total = np.zeros(self._contender.max() + 2, values.dtype)
        for column in self._winners.T:
            np.add.at(total, column, values)
        return total[self._contender]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each language: its volume, its probability and each input's output."""
        import pandas as pd

        sizes = pd.DataFrame({"volume": pd.Series(self.volumes, dtype=object)})
        outputs = pd.DataFrame([self[i] for i in range(len(self))], columns=self.data.inputs)
        frame = pd.concat([sizes.assign(probability=self.probabilities), outputs], axis=1)
        return frame.rename_axis("language")

    def __repr__(self) -> str:
        return f"<Typology: {len(self):,} languages under {self.prior!r}>"


def typology(
    data: Tableaux, prior: RankingPrior | None = None, *, max_states: int = MAX_STATES
) -> Typology:
    """Find every language that some ranking generates, exactly. The counts play no part.

    Parameters
    ----------
    data : Tableaux
    prior : a prior on rankings, optional
        Flat by default. Its a priori rankings restrict the languages and their volumes.
    max_states : int
        Past this budget, raise `LimitError`.
    """
    checked(data, "A typology")
    check_budget(max_states)
    data.require_overt("A typology")
    prior = Flat() if prior is None else prior
    weighting = Weighting(prior, data.constraints)
    pooled, tableau, candidate = data.distinct()
    contests, contender = Contests.of(pooled)

    def record(kinds: Ints, drop: bool) -> tuple[Survey, Ints]:
        """Return the recursion, and its final states in an order that depends on their winners."""
        try:
            found = survey(weighting.fixed, contests, kinds, max_states, drop=drop, keep=True)
        except LimitError:
            raise LimitError(
                f"The typology needs more than {max_states:,} states. Raise max_states, or use "
                "fewer tableaux or constraints, or a priori rankings. OT on the tableaux without "
                "counts still predicts each candidate's rate."
            ) from None
        ends = np.flatnonzero(found.graph.sizes == 0)
        return found, ends[np.lexsort(found.survivors[ends].T)]

    found, ends = record(np.zeros_like(weighting.kinds), True)
    volumes = _volumes(found.graph)[ends].tolist()
    winners = np.nonzero(bits.unpack(found.survivors[ends], len(contests)))[1]
    if weighting.flat:
        whole = sum(volumes)
        probabilities = np.array([volume / whole for volume in volumes])
    else:
        found, ends = record(weighting.kinds, weighting.independent)
        flow = found.graph.flows(weighting.factors(found.graph))[1]
        probabilities = np.bincount(found.graph.links.child, flow)[ends]
    order = np.argsort(-probabilities, kind="stable")
    return Typology(
        data,
        prior,
        tuple(volumes[i] for i in order),
        probabilities[order],
        winners.reshape(len(order), -1)[order],
        contender[candidate],
        tableau,
    )


def _volumes(graph: Graph) -> np.ndarray:
    """Share out all the rankings: each of a state's constraints comes next in equally many."""
    links, sizes = graph.links, graph.sizes
    volumes = np.zeros(len(sizes), np.int64 if graph.k <= 20 else object)
    volumes[links.child[0]] = math.factorial(graph.k)
    parent = np.repeat(np.arange(len(sizes), dtype=np.int32), np.diff(links.moves))
    layer = sizes[parent]
    for size in range(graph.k, 0, -1):
        moves = np.flatnonzero(layer == size)
        for part in np.split(moves, range(500_000, len(moves), 500_000)):
            shares = volumes[parent[part]] // size * links.ways[part].astype(volumes.dtype)
            np.add.at(volumes, links.child[part], shares)
    return volumes
