"""The numbers of a report: whichever analyses suit the data."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd
import xarray as xr

import bayesot as bo
from bayesot import comparison
from bayesot.checks import Findings, identified
from bayesot.comparison.entries import enter
from bayesot.comparison.positions import FIRM
from bayesot.comparison.predictive import INTERVAL
from bayesot.errors import ConvergenceWarning, LimitError, ModelError
from bayesot.maxent import MaxEnt
from bayesot.ranking import Posterior, Typology, ercs
from bayesot.report.trials import merge_trials
from bayesot.sampling.prediction import Mode
from bayesot.tableaux import Tableaux

MAX_GROUP_WEIGHTS = 1_000
FEW_TOKENS = 5
_FIRM_DEVIATIONS = NormalDist().inv_cdf(FIRM)
_NEEDS_TOKENS = "It needs the number of tokens behind the proportions."

# Why the data may not determine a weight: the kinds of check, the last being the most telling.
_DOUBTS = {
    "confounded": "confounded",
    "unbounded": "no finite maximum",
    "idle": "never decides",
}


@dataclass(eq=False)
class Analysis:
    """Each result is None where the data do not allow it, and `left_out` then says why."""

    data: Tableaux
    seed: int
    checks: Findings
    maxent: MaxEnt
    fit: xr.DataTree | None = None
    mode: Mode | None = None
    ranking: Posterior | None = None
    run: xr.Dataset | None = None
    typology: Typology | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    cautions: list[str] = field(default_factory=list)

    @property
    def converged(self) -> bool:
        """Whether there is a MaxEnt posterior to draw conclusions from."""
        return self.fit is not None and bool(self.fit.attrs["converged"])

    @property
    def groups(self) -> list[str]:
        """The groups, such as the speaker, over which the weights vary."""
        return list(self.maxent.by or ())

    @cached_property
    def conflict(self) -> pd.DataFrame:
        """Demands that no ranking meets together. Empty if some ranking fits."""
        data, rows = self.data, []
        if data.parses is None:
            demands, winner, loser = ercs.extract(data)
            rows = [
                (
                    data.inputs[data.tableau[winner[i]]],
                    data.candidates[winner[i]],
                    data.candidates[loser[i]],
                    ercs.describe(demands[i], data.constraints),
                )
                for i in ercs.conflict(demands)
            ]
        return pd.DataFrame(rows, columns=["input", "observed", "rival", "demand"])

    @cached_property
    def _quantities(self) -> pd.DataFrame:
        """The posterior of each weight, and then of each identified combination of several."""
        assert self.fit is not None
        names, basis = list(self.data.constraints), np.eye(len(self.data.constraints))
        if self.checks.of("confounded"):
            known = identified(self.data)
            several = np.flatnonzero(np.count_nonzero(known.basis, axis=1) > 1)
            names += [known.combinations[i] for i in several]
            basis = np.vstack([basis, known.basis[several]])
        posterior = self.fit["posterior"].to_dataset()
        draws = posterior["weight"].values @ basis.T
        lower, upper = np.quantile(draws, INTERVAL, axis=(0, 1))
        columns = {"mean": draws.mean(axis=(0, 1)), "sd": draws.std(axis=(0, 1), ddof=1)}
        table = pd.DataFrame(columns | {"lower": lower, "upper": upper}, names)
        if self.converged:
            widened = self.fit.copy()
            widened["posterior"] = posterior.assign(_q=(("chain", "draw", "_row"), draws))
            found = comparison.prior_sensitivity(self.maxent, widened)
            found = found.loc[[f"_q[{i}]" for i in range(len(names))]]
            table["prior_sensitivity"] = found["prior"].to_numpy()
            table["leans_on_prior"] = found["leans_on_prior"].to_numpy()
        return table

    @cached_property
    def weights(self) -> pd.DataFrame:
        """The posterior of each weight, heaviest first, with any ``doubt`` that a check raised."""
        table = self._quantities[: len(self.data.constraints)].rename_axis("constraint")
        doubt = {
            name: reason
            for kind, reason in _DOUBTS.items()
            for finding in self.checks.of(kind)
            for name in finding.constraints
        }
        table = table.assign(doubt=[doubt.get(name, "") for name in table.index])
        return table.sort_values("mean", ascending=False, kind="stable")

    @cached_property
    def combinations(self) -> pd.DataFrame:
        """The posterior of the sums through which confounded weights act, sharpest first."""
        table = self._quantities[len(self.data.constraints) :].rename_axis("combination")
        return table.sort_values("sd", kind="stable")

    @cached_property
    def ordered(self) -> np.ndarray:
        """(above, below): whether the data, and not the prior, make one weight the larger."""
        entry, basis = enter(self.maxent, self.fit), identified(self.data).basis
        # A difference is identified if both weights have the same part outside the basis.
        unseen = np.eye(basis.shape[1]) - np.linalg.pinv(basis) @ basis
        draws = entry.values()
        gap = draws.mean(axis=0)[:, None] - draws.mean(axis=0)
        # The prior alone puts a weight above any small one, but by only 1.3 standard deviations.
        clear = gap > _FIRM_DEVIATIONS * _spread_of_gaps(np.atleast_2d(np.cov(draws.T)))
        return (entry.above() >= FIRM) & clear & (_spread_of_gaps(unseen) < 1e-5)

    @cached_property
    def by_input(self) -> Tableaux:
        """The data with the trials of each input added up, unless the weights vary between them."""
        return self.data if self.groups else merge_trials(self.data)

    @cached_property
    def pooled(self) -> Tableaux | None:
        """The distinct tableaux, where the rates of single inputs are mostly noise."""
        data = self.by_input
        if self.groups or data.proportions or not len(self.conflict):
            return None
        if np.median(data.totals[data.totals > 0]) >= FEW_TOKENS:
            return None
        pooled = data.distinct().data
        return pooled if 2 * pooled.n_tableaux <= data.n_tableaux else None

    @cached_property
    def rates(self) -> xr.Dataset:
        """MaxEnt's rate of each form of `by_input`."""
        return self.maxent.rates(self.mode or self.fit, self.by_input)

    @cached_property
    def misfits(self) -> pd.DataFrame:
        """The posterior predictive check of each input, or of `pooled` if any, worst first."""
        table = comparison.predictive_check(self.maxent, self.fit, self.pooled, seed=self.seed)
        return table.iloc[np.lexsort((-abs(table.observed - table.predicted), table.p_value))]

    @cached_property
    def learned(self) -> pd.DataFrame:
        """The GLA's final values over its runs, highest first."""
        values = enter(self.run).values()
        columns = {"mean": values.mean(0), "lowest": values.min(0), "highest": values.max(0)}
        table = pd.DataFrame(columns, pd.Index(self.data.constraints, name="constraint"))
        return table.sort_values("mean", ascending=False, kind="stable")


def _spread_of_gaps(covariance: np.ndarray) -> np.ndarray:
    variance = np.diag(covariance)
    return np.sqrt(np.maximum(variance[:, None] + variance - 2 * covariance, 0))


def analyse(data: Tableaux, seed: int) -> Analysis:
    """Run every analysis that suits the data."""
    result = Analysis(data, seed, data.check(), MaxEnt(data))
    with _noting_convergence(result.cautions):
        if not data.counts.any():
            _unobserved(result)
        elif data.proportions:
            _proportions(result)
        else:
            _counts(result)
    return result


def _unobserved(result: Analysis) -> None:
    result.left_out["All fits and learners"] = "Nothing is observed."
    with _optional(result, "The typology"):
        result.typology = bo.typology(result.data)


def _proportions(result: Analysis) -> None:
    data = result.data
    result.mode = result.maxent._mode()  # The page itself says what proportions mean for it.
    result.left_out["The MaxEnt posterior"] = _NEEDS_TOKENS
    if len(result.conflict):
        result.left_out["The posterior over rankings"] = _NEEDS_TOKENS
    else:
        # Without slips, one token of a form says as much as any number.
        with _optional(result, "Optimality Theory"):
            result.ranking = bo.OT(data.with_counts(data.counts > 0)).fit(seed=result.seed)
    with _optional(result, "The GLA"):
        data.require_overt("A learner")
        result.run = bo.learn(bo.GLA(), data, seed=result.seed)


def _counts(result: Analysis) -> None:
    data = result.data
    with _optional(result, "Weights for each group"):
        result.maxent = _by_group(data)
    standard = comparison.standard_fits(data, ["ot"], seed=result.seed)
    result.run, result.ranking = standard.run, standard.fits.get("ot", (None, None))[1]
    names = {"ot": "Optimality Theory", "GLA": "The GLA"}
    result.left_out |= {names[name]: reason for name, reason in standard.left_out.items()}
    result.fit = result.maxent.fit(seed=result.seed)
    if data.parses is None:
        result.left_out["The Stochastic OT posterior"] = (
            "It takes far longer than the rest. The command 'bayesot compare' fits it, and scores "
            "all the grammars on held-out tokens."
        )


def _by_group(data: Tableaux) -> MaxEnt:
    levels = {name: len(set(labels)) for name, labels in data.groups.items()}
    levels = {name: n for name, n in levels.items() if n > 1}
    if (size := sum(levels.values()) * len(data.constraints)) > MAX_GROUP_WEIGHTS:
        raise LimitError(
            f"They would be {size:,} weights, and a report fits at most {MAX_GROUP_WEIGHTS:,}, so "
            "all tokens are pooled. MaxEnt(data, by=...) has no such limit."
        )
    return MaxEnt(data, by=list(levels))


@contextmanager
def _optional(result: Analysis, name: str) -> Iterator[None]:
    try:
        yield
    except (LimitError, ModelError) as reason:
        result.left_out[name] = str(reason)


@contextmanager
def _noting_convergence(cautions: list[str]) -> Iterator[None]:
    """Keep the warnings of convergence for the top of the page, and pass the others on."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield
    for warning in caught:
        if issubclass(warning.category, ConvergenceWarning):
            cautions.append(str(warning.message))
        else:
            warnings.warn(warning.message, stacklevel=1)
