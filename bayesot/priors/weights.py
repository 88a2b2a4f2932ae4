"""Priors on weights and other continuous parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from numbers import Real
from typing import ClassVar

from bayesot.errors import ModelError


@dataclass(frozen=True)
class Prior:
    """A distribution for one number. PyMC supplies its density."""

    _positive: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is not float:
                continue
            value, positive = getattr(self, field.name), field.name in self._positive
            value = value.item() if getattr(value, "shape", None) == () else value
            if not isinstance(value, Real) or not math.isfinite(value) or (positive and value <= 0):
                raise ModelError(
                    f"The {field.name} of a {type(self).__name__} prior must be a "
                    f"{'positive' if positive else 'finite'} number, not {value!r}."
                )
            object.__setattr__(self, field.name, float(value))

    @property
    def family(self) -> str:
        """The name of the distribution in `bayesot.sampling.variables`."""
        return type(self).__name__

    @property
    def arguments(self) -> tuple[float, ...]:
        """The distribution's parameters, in PyMC's order."""
        return tuple(getattr(self, field.name) for field in fields(self) if field.type is float)

    @property
    def support(self) -> tuple[float, float]:
        """The least and the greatest value."""
        return 0.0, math.inf

    @property
    def typical(self) -> float:
        """A plausible value inside the support, from which to start a search."""
        raise NotImplementedError

    @property
    def has_mode(self) -> bool:
        """Whether the density is bounded."""
        return True

    @property
    def tail(self) -> float:
        """About how many factors of e its mass stretches towards a bound."""
        return 1.0


@dataclass(frozen=True)
class HalfNormal(Prior):
    """The positive half of a normal distribution with mean 0 and standard deviation `sd`."""

    sd: float
    _positive = ("sd",)

    @property
    def typical(self) -> float:
        return self.sd / 2


@dataclass(frozen=True)
class Normal(Prior):
    """A normal distribution, truncated at 0 unless `signed`."""

    mu: float
    sd: float
    signed: bool = False
    _positive = ("sd",)

    @property
    def family(self) -> str:
        return "Normal" if self.signed else "TruncatedNormal"

    @property
    def support(self) -> tuple[float, float]:
        return -math.inf if self.signed else 0.0, math.inf

    @property
    def typical(self) -> float:
        return self.mu if self.signed or self.mu > 0 else self.sd / 2


@dataclass(frozen=True)
class Exponential(Prior):
    """An exponential distribution, with mean ``1 / rate``."""

    rate: float
    _positive = ("rate",)

    @property
    def typical(self) -> float:
        return 1 / self.rate


@dataclass(frozen=True)
class Gamma(Prior):
    """A gamma distribution, with mean ``shape / rate``."""

    shape: float
    rate: float
    _positive = ("shape", "rate")

    @property
    def typical(self) -> float:
        return self.shape / self.rate

    @property
    def has_mode(self) -> bool:
        return self.shape >= 1

    @property
    def tail(self) -> float:
        return 1 / self.shape


@dataclass(frozen=True)
class LogNormal(Prior):
    """A distribution whose logarithm is normal, with mean `mu` and standard deviation `sd`."""

    mu: float
    sd: float
    _positive = ("sd",)

    @property
    def typical(self) -> float:
        return math.exp(self.mu)

    @property
    def tail(self) -> float:
        return self.sd


@dataclass(frozen=True)
class Beta(Prior):
    """A beta distribution, for a probability such as the slip."""

    alpha: float
    beta: float
    _positive = ("alpha", "beta")

    @property
    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def typical(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    @property
    def has_mode(self) -> bool:
        return min(self.alpha, self.beta) >= 1

    @property
    def tail(self) -> float:
        return 1 / min(self.alpha, self.beta)


@dataclass(frozen=True)
class Fixed(Prior):
    """A known value, which is not estimated."""

    value: float

    @property
    def support(self) -> tuple[float, float]:
        return self.value, self.value


@dataclass(frozen=True)
class Bias:
    """A substantive bias: each named weight is Normal(strength * mean, sd), truncated at 0.

    Parameters
    ----------
    means : mapping of str to float
        The weights that the bias prefers, such as distances in a P-map.
    strength : float or Prior
        Multiplies the means. Give a prior to estimate it; 0 means no bias.
    sd : float or Prior
        How far a weight may stray from its preferred value. Give a prior to estimate it.
    """

    means: Mapping[str, float]
    strength: float | Prior = 1.0
    sd: float | Prior = 1.0

    def __post_init__(self) -> None:
        means = {name: Fixed(mean).value for name, mean in self.means.items()}
        object.__setattr__(self, "means", means)
        as_prior(self.strength, "strength of a bias")
        as_prior(self.sd, "sd of a bias", positive=True)


@dataclass(frozen=True)
class Biased(Prior):
    """The prior that a `Bias` puts on one weight."""

    mean: float

    @property
    def typical(self) -> float:
        return max(self.mean, 1.0)


def as_prior(value: float | Prior, what: str, *, positive: bool = False) -> Prior:
    """Return a prior as it is, and a number as `Fixed`."""
    if not isinstance(value, Prior | Real):
        raise ModelError(f"The {what} must be a number or a prior, not {value!r}.")
    prior = value if isinstance(value, Prior) else Fixed(float(value))
    if positive and (prior.support[0] < 0 or prior.support[1] <= 0):
        raise ModelError(f"The {what} must be above 0, which {value!r} is not.")
    return prior
