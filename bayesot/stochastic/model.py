"""The Stochastic OT model: its priors, its parameters and its predictions."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

import numpy as np
import xarray as xr

from bayesot.errors import LimitError, ModelError, locate
from bayesot.priors.weights import Beta, Fixed, Normal, Prior, as_prior
from bayesot.ranking.ercs import bounded
from bayesot.sampling.grammar import Grammar
from bayesot.sampling.parameters import Layout, Parameter, Values
from bayesot.stochastic.graph import MAX_STATES, layout
from bayesot.stochastic.probabilities import accuracy, log_probabilities, require_noise
from bayesot.tableaux import Floats, Ints, Tableaux

# The constraints on all edges together, to which the cost of a gradient is proportional.
MAX_FACTORS = 100_000
_PRIOR_SD = 5  # In units of the noise.
_STARTS = 16


@dataclass(frozen=True, repr=False)
class StochasticOT(Grammar):
    """A Stochastic OT grammar with priors on its ranking values.

    Only differences between values matter. A fit or a mode therefore gives each ``value`` as its
    difference from the mean of them all, which is ``level``. If some values are `Fixed`, they set
    the scale instead.

    Parameters
    ----------
    data : Tableaux
    noise : float
        The standard deviation of the evaluation noise.
    prior : Prior, optional
        The prior of every value that `priors` does not name. By default a signed normal
        distribution with a standard deviation of five times the noise, centred on 0 or on the mean
        of any `Fixed` values.
    priors : mapping of str to Prior
        Priors by constraint name.
    slip : float, Prior, "estimate" or "auto"
        The chance that a token is a uniformly random candidate of its tableau. "estimate" gives it
        a flat prior. "auto" estimates it if a winner is harmonically bounded, and is otherwise 0.

    Notes
    -----
    `predict`, `log_predict`, `log_likelihood` and `rates` take these options:

    slip : float
        Replaces the model's. An estimated slip counts as 0 when only values are given.
    seed : int
        Seeds the simulation of tableaux past the limit of size. ``attrs["exact"]`` is then 0.
    """

    noise: float = 2.0
    _: KW_ONLY
    prior: Prior | None = None
    priors: Mapping[str, Prior] = field(default_factory=dict)
    slip: float | Prior | Literal["auto", "estimate"] = "auto"

    _main = "value"
    _graph = "bayesot.stochastic.symbolic"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.data.require_overt("Stochastic OT")
        require_noise(self.noise)
        slip = self.slip
        if slip == "auto":
            slip = "estimate" if _bounded_winners(self.data).size else 0.0
        slip = as_prior(
            Beta(1, 1) if slip == "estimate" else slip, 'slip, unless it is "estimate",'
        )  # type: ignore[arg-type]
        if not (0 <= slip.support[0] < 1 and slip.support[1] <= 1):
            raise ModelError(
                "slip is a probability. Give a number from 0 to below 1, a priors.Beta, or "
                f'"estimate", not {self.slip!r}.'
            )
        object.__setattr__(self, "priors", dict(self.priors or {}))
        locate(self.priors, self.data.constraints)
        for prior in (*self.priors.values(), *([] if self.prior is None else [self.prior])):
            if not isinstance(prior, Prior):
                raise ModelError(
                    f"{prior!r} is not a prior on a ranking value. Use one such as "
                    "priors.Normal(100, 10) or priors.Fixed(100)."
                )
        # Defaults are settled here, so that the same model on other data keeps them.
        object.__setattr__(self, "noise", float(self.noise))
        object.__setattr__(self, "prior", self.prior or self._default_prior())
        object.__setattr__(self, "slip", slip.value if isinstance(slip, Fixed) else slip)

    def _default_prior(self) -> Prior:
        fixed = [prior.value for prior in self.priors.values() if isinstance(prior, Fixed)]
        default = Normal(float(np.mean(fixed or 0)), _PRIOR_SD * self.noise, signed=True)
        for name, prior in self.priors.items():
            far = not isinstance(prior, Fixed) and abs(prior.typical - default.mu) > 3 * default.sd
            if far and len(self.priors) < len(self.data.constraints):
                raise ModelError(
                    f"The prior of {name!r} lies far from {default.mu:g}, where the default puts "
                    "the constraints that you did not name. Say where they belong, as in "
                    f"prior=priors.Normal({prior.typical:g}, {default.sd:g}, signed=True)."
                )
        return default

    @property
    def _value_priors(self) -> tuple[Prior, ...]:
        assert self.prior
        return tuple(self.priors.get(name, self.prior) for name in self.data.constraints)

    @property
    def _anchored(self) -> bool:
        """Whether the values are reported as they are. A lone value has no differences."""
        priors = self._value_priors
        return len(priors) == 1 or any(isinstance(prior, Fixed) for prior in priors)

    def __repr__(self) -> str:
        priors = zip(self.data.constraints, self._value_priors, strict=True)
        return "\n".join(
            [
                f"StochasticOT with noise {self.noise:g} on {self.data!r}",
                *(f"  value[{name}] ~ {prior}" for name, prior in priors),
                f"  slip {'~' if isinstance(self.slip, Prior) else '='} {self.slip}",
            ]
        )

    def _parameters(self) -> list[Parameter]:
        return [
            Parameter("slip", (as_prior(self.slip, "slip"),)),  # type: ignore[arg-type]
            Parameter("value", self._value_priors, ("constraint",)),
        ]

    def _arrays(self, data: Tableaux) -> Values:
        if self.slip == 0 and (rows := _bounded_winners(self.data)).size:
            raise ModelError(
                f"{self.data.describe(rows[0])} is observed but harmonically bounded, so with "
                'slip=0 no ranking values fit the data. Give slip="estimate" or a number, or use '
                "MaxEnt. data.check() lists all such winners."
            )
        plan = layout(data)
        if plan.oversize:
            raise LimitError(
                f"The candidates of {data.inputs[plan.oversize[0].tableau]!r} can be narrowed down "
                f"to more than {MAX_STATES:,} different sets, the limit for an exact Stochastic OT "
                "likelihood. Use fewer candidates or constraints, or MaxEnt, or the GLA."
            )
        if len(plan.graph.members) > MAX_FACTORS:
            raise LimitError(
                f"The Stochastic OT likelihood of these data has {len(plan.graph.members):,} "
                f"factors, and the limit for fitting is {MAX_FACTORS:,}. Use fewer candidates or "
                "constraints, or MaxEnt, or the GLA."
            )
        wins = plan.outcome >= 0
        return plan.graph._asdict() | {
            "strict": np.bincount(plan.outcome[wins], data.counts[wins], len(plan.graph.chance)),
            "outcome": plan.outcome.astype(np.int32),
            "share": 1 / np.where(wins, plan.ties, data.sizes[data.tableau]),
            "noise": np.array([self.noise]),
        }

    def _starts(self, layout: Layout, rng: np.random.Generator) -> Floats:
        # A winner may owe its place to any of several constraints, so there can be several peaks.
        start = layout.unpack(super()._starts(layout, rng).repeat(_STARTS, axis=0))
        start["value"][1:] += rng.normal(0, 2 * self.noise, start["value"][1:].shape)
        start["slip"] = start["slip"].clip(max=0.05)
        points, typical = layout.pack(start), super()._starts(layout, rng)
        return np.where((layout.lower < points) & (points < layout.upper), points, typical)

    def _dataset(self, layout: Layout, points: Floats, lead: tuple[str, ...]) -> xr.Dataset:
        dataset = super()._dataset(layout, points, lead)
        if self._anchored:
            return dataset
        level = dataset["value"].mean("constraint")
        return dataset.assign(value=dataset["value"] - level, level=level)

    def _watched(self, layout: Layout, points: Floats) -> Floats:
        # The level mixes at once, and would flatter the diagnostics of the differences.
        if self._anchored:
            return points
        value = layout.unpack(points)["value"]
        return np.concatenate([points, value - value.mean(axis=-1, keepdims=True)], axis=-1)

    def _values(self, source: Any) -> tuple[Values, xr.DataArray]:
        if isinstance(source, xr.DataTree):
            source = source.children.get("posterior", source).to_dataset()
        if isinstance(source, xr.Dataset) and "level" in source:
            source = source.assign(value=source["value"] + source["level"])
        return super()._values(source)

    def _log_probabilities(  # type: ignore[override]
        self,
        values: Values,
        data: Tableaux,
        *,
        report: dict[str, float],
        slip: float | None = None,
        seed: int = 0,
    ) -> Floats:
        for name, level in accuracy(data, values["value"]).items():
            report[name] = (min if name == "exact" else max)(report.get(name, level), level)
        slips = np.nan_to_num(values["slip"]) if slip is None else slip
        return log_probabilities(data, values["value"], self.noise, slips, seed=seed)

    def log_predict(self, fit: Any, data: Tableaux | None = None, **options: Any) -> xr.DataArray:
        report: dict[str, float] = {}
        return super().log_predict(fit, data, report=report, **options).assign_attrs(report)

    def log_likelihood(
        self, fit: Any, data: Tableaux | None = None, **options: Any
    ) -> xr.DataArray:
        report: dict[str, float] = {}
        return super().log_likelihood(fit, data, report=report, **options).assign_attrs(report)

    def rates(self, fit: Any, data: Tableaux | None = None, **options: Any) -> xr.Dataset:
        report: dict[str, Any] = {}
        return super().rates(fit, data, **options, report=report).assign_attrs(report)

    def probabilities(
        self, values: Mapping[str, float] | Any, data: Tableaux | None = None, **options: Any
    ) -> xr.DataArray:
        """Return each candidate's probability under the given ranking values, in file order.

        This is `predict`, so `values` may also be a mode or a fit.
        """
        return self.predict(values, data, **options)

    def differences(self, fit: Any) -> xr.DataArray:
        """Return the value of each constraint minus that of each other: (..., above, below)."""
        values, lead = self._values(fit)
        value, names = values["value"].reshape(*lead.shape, -1), list(self.data.constraints)
        coords = {**lead.coords, "above": names, "below": names}
        difference = value[..., :, None] - value[..., None, :]
        return xr.DataArray(difference, coords, (*lead.dims, "above", "below"), "difference")


def _bounded_winners(data: Tableaux) -> Ints:
    pooled, _, candidate = data.distinct()
    return np.flatnonzero(bounded(pooled)[candidate] & (data.counts > 0))
