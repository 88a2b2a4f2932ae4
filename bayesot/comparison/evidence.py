"""Two questions about constraints: is one needed, and does one outweigh another?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bayesot.comparison.entries import main_variable
from bayesot.comparison.jobs import generator
from bayesot.errors import ModelError, locate
from bayesot.estimate import Estimate
from bayesot.maxent import MaxEnt
from bayesot.priors.weights import Fixed
from bayesot.ranking import OT, InconsistentError, Posterior
from bayesot.ranking.ercs import bounded
from bayesot.sampling.grammar import Grammar
from bayesot.stochastic import StochasticOT


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """How many times more probable the data are with some constraints than without them.

    Attributes
    ----------
    constraints : tuple of str
    log : float
        The natural logarithm. Above 0 it favours keeping the constraints.
    error : float
        The Monte Carlo standard error of `log`.
    """

    constraints: tuple[str, ...]
    log: float
    error: float

    def __float__(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(self.log))

    def __repr__(self) -> str:
        size = f"{float(self):.3g}" if abs(self.log) < 700 else f"10^{self.log / math.log(10):.0f}"
        names = ", ".join(self.constraints)
        return f"Bayes factor for {names}: {size} (log {self.log:.2f} ± {self.error:.2f})"


def bayes_factor(
    model: Any, constraint: str | Sequence[str], fit: Any = None, *, seed: int = 0
) -> BayesFactor:
    """Weigh the evidence that a constraint is needed, against the same model without it.

    The answer depends on the constraint's prior: a wider one counts against the constraint.

    Parameters
    ----------
    model : MaxEnt, StochasticOT or OT
    constraint : str or sequence of str
        Several are dropped together.
    fit : optional
        The model's fit, to save fitting it again.
    seed : int
    """
    if not isinstance(model, Grammar | OT):
        raise ModelError("A Bayes factor needs a model: MaxEnt, StochasticOT or OT.")
    constraints = model.data.constraints
    names = tuple(constraints[j] for j in locate(constraint, constraints))
    if not names:
        raise ModelError("Name at least one constraint to drop.")
    seeds = generator(seed).integers(2**62, size=2).tolist()
    own: Any = model.fit(seed=seeds[0]) if fit is None else fit
    full = model.log_evidence(own)
    try:
        reduced = _log_evidence(_without(model, names), seeds[1])
    except InconsistentError:
        reduced = Estimate(-math.inf)
    return BayesFactor(names, full - reduced, math.hypot(full.error, reduced.error))


def _log_evidence(model: Any, seed: int) -> Estimate:
    """Return the evidence of a reduced model, which may be impossible or have nothing free."""
    if (
        isinstance(model, StochasticOT)
        and not model.slip
        and model.data.counts[bounded(model.data)].any()
    ):
        return Estimate(-math.inf)
    if isinstance(model, Grammar) and not model._layout.priors:
        model.data.require_counts()
        return Estimate(model.mode().log_likelihood)
    return model.log_evidence(model.fit(seed=seed))


def _without(model: Any, names: Sequence[str]) -> Any:
    def others(settings: Any) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in names}

    if not isinstance(model, MaxEnt):
        kept = [name for name in model.data.constraints if name not in names]
        if not kept:
            raise ModelError("A ranking needs at least one constraint. Drop fewer.")
        data = model.data.with_constraints(kept)
        if isinstance(model, StochasticOT):
            return replace(model, data=data, priors=others(model.priors))
        try:
            return model.with_data(data)
        except ModelError:
            raise ModelError(
                "The prior on rankings names a constraint that is to be dropped. Build the model "
                "without it, and subtract the two values of log_evidence."
            ) from None
    means = others(model.bias.means) if model.bias else {}
    varying = {f.name: [name for name in f.varying if name not in names] for f in model._factors}
    return replace(
        model,
        priors=dict(model.priors) | dict.fromkeys(names, Fixed(0)),
        bias=replace(model.bias, means=means) if model.bias and means else None,
        by={group: kept for group, kept in varying.items() if kept},
    )


def exceeds(fit: Any, a: str, b: str) -> Estimate:
    """Return the posterior probability that constraint `a` lies above `b`, with its ``error``.

    It compares weights in MaxEnt, ranking values in Stochastic OT, and ranks in OT.
    """
    from arviz_stats.base import array_stats

    if isinstance(fit, Posterior):
        i, j = locate([a, b], fit.model.data.constraints)
        cell = fit.dominance[i, j]
        return Estimate(cell.item(), None if cell.attrs["exact"] else cell["standard_error"].item())
    values = main_variable(fit).transpose("constraint", "chain", "draw")
    first, second = values.values[locate([a, b], values["constraint"].values.tolist())]
    above = (first > second).astype(float)
    if np.ptp(above):
        return Estimate(above.mean(), array_stats.mcse(above))
    # No draw falls on the other side, which shows only that it is rarer than one in so many.
    return Estimate(above.mean(), 1 / above.size if np.ptp(first - second) else 0)
