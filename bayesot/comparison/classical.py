"""AIC, BIC and the likelihood-ratio test, from the maximum likelihood of MaxEnt."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bayesot.checks import identified
from bayesot.comparison.scores import observations
from bayesot.errors import ModelError
from bayesot.maxent import MaxEnt
from bayesot.priors.weights import Fixed, as_prior
from bayesot.tableaux import Floats, Tableaux


def information_criteria(model: MaxEnt) -> pd.Series:
    """Return AIC, AICc and BIC at the maximum likelihood. Lower is better.

    Returns
    -------
    Series
        ``log_likelihood``, with no prior term; ``parameters``, the number of directions in
        weight space that the data identify; ``tokens``, the sample size; ``aic``; ``aicc``,
        infinite if the tokens are too few; and ``bic``.
    """
    k, n = _rank(model.data, _directions(_plain(model))[0]), model.data.n_tokens
    log_likelihood = model.max_likelihood().log_likelihood
    aic = 2 * k - 2 * log_likelihood
    criteria = {
        "log_likelihood": log_likelihood,
        "parameters": k,
        "tokens": n,
        "aic": aic,
        "aicc": aic + 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else math.inf,
        "bic": k * math.log(n) - 2 * log_likelihood,
    }
    return pd.Series(criteria, dtype=object)


def likelihood_ratio(full: MaxEnt, reduced: MaxEnt) -> pd.Series:
    """Test a model against a special case of it, with constraints dropped, fixed or merged.

    Returns
    -------
    Series
        ``statistic``, twice the gain in log-likelihood; ``df``, the identified parameters gained;
        ``p_value`` and the ``distribution`` that it comes from; and ``p_chi_square``, the
        textbook value, which ignores that a dropped weight cannot go below 0.
    """
    data, other = _plain(full).data, _plain(reduced).data
    if observations(data) != observations(other) or any(
        not np.array_equal(getattr(data, name), getattr(other, name))
        for name in ("offsets", "candidates", "parses")
    ):
        raise ModelError("The models have different data. They need the same tableaux and counts.")
    (free, fixed), (fewer, more_fixed) = _directions(full), _directions(reduced)
    k = _rank(data, free)
    df = k - _rank(data, fewer)
    nested = _rank(data, np.column_stack([free, fewer, more_fixed - fixed])) == k
    if nested and not df:
        raise ModelError(
            "The full model has no identified parameter that the reduced one lacks, so there is "
            "nothing to test. Use bayes_factor or compare."
        )
    gain = full.max_likelihood().log_likelihood - reduced.max_likelihood().log_likelihood
    if not nested or gain < -1e-3:
        raise ModelError(
            "The reduced model is not a special case of the full one. Give the larger model "
            "first, or use information_criteria or compare."
        )
    statistic = 2 * gain if gain > 1e-6 else 0.0
    p = textbook = float(chdtrc(df, statistic))
    distribution = f"χ²({df})"
    if _on_boundary(full, reduced, df):
        p = (textbook + (float(chdtrc(df - 1, statistic)) if df > 1 else statistic == 0)) / 2
        distribution = f"½χ²({df - 1}) + ½χ²({df}){', an upper bound on p' * (df > 1)}"
    test = {"statistic": statistic, "df": df, "p_value": p, "distribution": distribution}
    return pd.Series(test | {"p_chi_square": textbook})


def _plain(model: Any) -> MaxEnt:
    if not isinstance(model, MaxEnt) or model.by:
        raise ModelError(
            "Counting parameters makes sense only for MaxEnt without `by`. Use compare or "
            "bayes_factor."
        )
    model.data.require_counts()
    return model


def _directions(model: MaxEnt) -> tuple[Floats, Floats]:
    """Return the columns along which the harmonies are free, and the part that is fixed."""
    priors, violations = model._weight_priors.values(), model.data.violations
    fixed = violations @ [prior.value if isinstance(prior, Fixed) else 0 for prior in priors]
    temperature = as_prior(model.temperature, "temperature")
    if not isinstance(temperature, Fixed):
        return fixed[:, None], 0 * fixed
    free = violations[:, [not isinstance(prior, Fixed) for prior in priors]]
    return free, fixed / temperature.value


def _rank(data: Tableaux, columns: Floats) -> int:
    """Count the independent ways in which weights on `columns` move observable probabilities."""
    if not columns.size:
        return 0
    names, shifted = tuple(map(str, range(columns.shape[1]))), columns - columns.min(axis=0)
    return identified(replace(data, constraints=names, violations=shifted.round(9))).count


def _on_boundary(full: MaxEnt, reduced: MaxEnt, df: int) -> bool:
    """Whether `reduced` only takes away `df` weights, one of them by pinning it at its bound."""
    if not set(reduced._estimated) < set(full._estimated):
        return False
    shared = [name for name in reduced.data.constraints if name in full.data.constraints]
    own, other = (model.data.with_constraints(shared).violations for model in (full, reduced))
    lost = set(full._estimated) - set(reduced._estimated)
    return (
        len(lost) == df
        and (not shared or np.array_equal(own, other))
        and any(
            full._weight_priors[name].support[0] >= 0
            and reduced._weight_priors.get(name, Fixed(0)) == Fixed(0)
            for name in lost
        )
    )
