"""A parameter as one PyMC variable, even where its elements have different families of prior.

A fit holds each parameter under its own name. Were that only a function of one variable for each
family, PyMC would find those missing from the fit, and quietly draw them from the prior.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions import transforms
from pymc.logprob.transforms import Transform

from bayesot.sampling.parameters import Outline, Values


def declare(outline: Outline, data: Values, values: Values) -> Any:
    """Add a parameter to the model, given the `values` of those before it."""
    name, dims, families = outline.name, outline.dims or None, outline.families
    arguments = [data[f"{outline.block(family)}_prior"] for family in families]
    priors = [
        pt.stack([values["bias_strength"] * a[0], pt.full_like(a[0], values["bias_sd"])])
        if family == "Biased"
        else a
        for family, a in zip(families, arguments, strict=True)
    ]
    if families == ("Fixed",):
        return pm.Deterministic(name, priors[0][0], dims=dims) if dims else priors[0][0]
    if len(families) == 1:
        return _distribution(families[0], priors[0], name, dims=dims)
    order = data[f"{name}_order"]
    return pm.CustomDist(
        name,
        order,
        *priors,
        dist=partial(_draw, families),
        logp=partial(_log_density, families),
        signature=f"(k),{','.join(f'(a{i},n{i})' for i in range(len(priors)))}->(k)",
        default_transform=Blocks(families, order, arguments),
        dims=dims,
    )


def _distribution(family: str, prior: Any, *name: str, **options: Any) -> Any:
    """Return the elements of one family. `prior` stacks the arguments of its distribution."""
    if family in ("TruncatedNormal", "Biased"):
        # An infinite bound that has to be broadcast is no longer seen as one, and gives NaN slopes.
        lower, upper = (np.full((1,) * (prior.ndim - 1), bound) for bound in (0, np.inf))
        family, options = "TruncatedNormal", {"lower": lower, "upper": upper, **options}
    arguments = [prior[i] for i in range(1 if family in ("HalfNormal", "Exponential") else 2)]
    make = getattr(pm, family) if name else getattr(pm, family).dist
    return make(*name, *arguments, shape=tuple(prior.shape)[1:], **options)


def _draw(families: Sequence[str], order: Any, *priors_and_size: Any) -> Any:
    pairs = zip(families, priors_and_size, strict=False)
    return pt.concatenate([p[0] if f == "Fixed" else _distribution(f, p) for f, p in pairs])[order]


def _log_density(families: Sequence[str], value: Any, order: Any, *priors: Any) -> Any:
    blocks = Blocks(families, order, priors)
    terms = [pm.logp(_distribution(f, p), x) for f, p, x in blocks.split(blocks.free(value))]
    return blocks.join(pt.concatenate(terms), 0)


class Blocks(Transform):
    """A vector's free elements, family by family. As a transform, it takes off their bounds."""

    name, ndim_supp = "blocks", 1

    def __init__(self, families: Sequence[str], order: Any, priors: Sequence[Any]) -> None:
        self.order, self.priors = order, dict(zip(families, priors, strict=True))
        self.fixed = self.priors.pop("Fixed", pt.zeros((1, 0)))[0]
        self.size = sum(prior.shape[1] for prior in self.priors.values())

    def free(self, vector: Any) -> Any:
        """Pick out the free elements."""
        return pt.zeros_like(vector)[self.order].set(vector)[: self.size]

    def join(self, free: Any, scale: int = 1) -> Any:
        """Undo `free`, with `scale` times its value for each fixed element."""
        return pt.concatenate([free, scale * self.fixed])[self.order]

    def split(self, free: Any) -> Iterator[tuple[str, Any, Any]]:
        """Yield each family, its arguments, and its part of the free elements."""
        start = 0
        for family, prior in self.priors.items():
            yield family, prior, free[start : start + prior.shape[1]]
            start = start + prior.shape[1]

    def _each(self, method: str, free: Any) -> Any:
        parts = []
        for family, _, x in self.split(free):
            if family != "Normal":
                x = getattr(transforms.logodds if family == "Beta" else transforms.log, method)(x)
            elif method == "log_jac_det":
                x = pt.zeros_like(x)
            parts.append(x)
        return pt.concatenate(parts)

    def forward(self, value: Any, *_: Any) -> Any:
        return self._each("forward", self.free(value))

    def backward(self, value: Any, *_: Any) -> Any:
        return self.join(self._each("backward", value))

    def log_jac_det(self, value: Any, *_: Any) -> Any:
        return self.join(self._each("log_jac_det", value), 0)
