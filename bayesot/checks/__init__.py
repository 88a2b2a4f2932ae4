"""What a set of tableaux can and cannot show, before any model is fitted."""

from bayesot.checks.candidates import bounded_winners, profiles, ties
from bayesot.checks.findings import Finding, Findings
from bayesot.checks.identification import Identified, confounded, identified, idle
from bayesot.checks.rates import unequal_rates
from bayesot.checks.separation import unbounded_weights
from bayesot.tableaux import Tableaux

__all__ = ["Finding", "Findings", "Identified", "check", "identified"]

_UNOBSERVED = (
    "Nothing is observed, so the data identify no weights, and there are no winners or rates to "
    "check. What is said of the constraints holds whatever is observed later."
)
_PROPORTIONS = (
    "The data are proportions. Without the number of tokens behind them there is no posterior, "
    "and no test of whether two rates differ by chance."
)
_HIDDEN = (
    "With hidden structure the likelihood can have several peaks, and whether its maximum lies at "
    "finite weights is not checked."
)


def check(data: Tableaux) -> Findings:
    """Say what these data can and cannot show.

    Returns
    -------
    Findings
        Harmonically bounded winners, tied candidates, constraints that never decide anything or
        that the data cannot tell apart, weights with no finite maximum likelihood, and inputs
        with the same violation differences but clearly different rates.
    """
    distinct = data.distinct()
    pooled = distinct.data
    observed = bool(data.counts.any())
    if not observed:
        pooled = pooled.with_counts(pooled.forms == range(pooled.n_candidates))
    basis = Identified.of(pooled)
    hidden = data.parses is not None
    limits = {_UNOBSERVED: not observed, _PROPORTIONS: data.proportions, _HIDDEN: hidden}
    found = [Finding("limit", sentence) for sentence, holds in limits.items() if holds]
    profile = profiles(distinct)
    found += bounded_winners(data, distinct, profile)
    found += ties(data, profile)
    found += idle(data, pooled)
    found += confounded(basis)
    if observed and not hidden:
        found += unbounded_weights(pooled, basis)
    found += unequal_rates(data, distinct, profile)
    return Findings(tuple(found), basis.count if observed else 0, data.constraints)
