"""The PyMC model: with `variables`, the one definition of the priors and the likelihood."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any

import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph import graph_replace

from bayesot.sampling.density import Structure
from bayesot.sampling.likelihood import tableau_terms, weigh
from bayesot.sampling.ops import KernelOp
from bayesot.sampling.parameters import Values
from bayesot.sampling.variables import Blocks, declare


class TableauTerms(KernelOp):
    """Each tableau's log-likelihood, from the harmonies."""

    kernel = tableau_terms
    ndims = (1, 1)

    def gradients(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangent: Any) -> list[Any]:
        return [Weigh()(outputs[1], cotangent, inputs[2])]


class Weigh(KernelOp):
    """Multiply each candidate's number by its tableau's."""

    kernel = weigh
    ndims = (1,)


def _log_density(counts: Any, harmony: Any, offsets: Any, forms: Any, *_: Any) -> Any:
    # The tokens are exchangeable categorical draws, so there is no multinomial coefficient.
    return TableauTerms()(harmony, counts, offsets, forms)[0]


def _draw(harmony: Any, offsets: Any, forms: Any, tableau: Any, totals: Any, size: Any) -> Any:
    place = tableau, pt.arange(tableau.shape[0]) - offsets[tableau]
    padded = pt.full((totals.shape[0], place[1].max() + 1), -float("inf"))[place].set(harmony)
    drawn = pm.Multinomial.dist(totals, pt.special.softmax(padded, axis=-1))[place]
    # Floats, because PyMC casts the observed counts to this type, and a mode takes proportions.
    return pt.zeros_like(harmony)[forms].inc(drawn)


def build(structure: Structure, arrays: Values, coords: Mapping[str, Sequence]) -> Any:
    """Return the PyMC model. Every number enters as `pm.Data`, so that compiled code is reused."""
    with pm.Model(coords={**coords, "candidate": range(len(arrays["counts"]))}) as model:
        data = {name: pm.Data(f"{name}_data", array) for name, array in arrays.items()}
        values: Values = {}
        for outline in structure.outlines:
            values[outline.name] = declare(outline, data, values)
        harmony = import_module(structure.module).harmony(values, data, structure.options)
        pm.CustomDist(
            "counts",
            harmony,
            *(data[name] for name in ("offsets", "forms", "tableau", "totals")),
            dist=_draw,
            logp=_log_density,
            signature="(n),(o),(n),(n),(t)->(n)",
            observed=data["counts"],
            dims="candidate",
        )
    return model


def compile_density(
    structure: Structure, arrays: Values, coords: Mapping[str, Sequence]
) -> Callable[..., Any]:
    """Compile ``(point, *arrays) -> (log density, its gradient, each element's log prior)``."""
    model = build(structure, arrays, coords)
    transforms = [model.rvs_to_transforms[variable] for variable in model.free_RVs]
    for variable in model.free_RVs:
        model.rvs_to_transforms[variable] = None  # The sampler's geometry takes their place.
    *priors, likelihood = model.logp([*model.free_RVs, model["counts"]], jacobian=False, sum=False)

    point, start, values = pt.dvector("point"), 0, {}
    for i, (variable, blocks) in enumerate(zip(model.free_RVs, transforms, strict=True)):
        if isinstance(blocks, Blocks):
            size, priors[i] = blocks.size, blocks.free(priors[i])
            value = blocks.join(point[start : start + size])
        else:
            shape = model[f"{variable.name}_prior_data"].shape[1:]
            size, ndim = shape.prod(), variable.ndim
            value = point[start : start + size].reshape(shape, ndim=ndim) if ndim else point[start]
        values[model.rvs_to_values[variable]], start = value, start + size
    inputs = {model[f"{name}_data"]: model[f"{name}_data"].type() for name in arrays}
    terms = graph_replace([pt.concatenate([term.ravel() for term in priors]), likelihood], values)
    log_prior, likelihood = graph_replace(terms, inputs, strict=False)
    total = pm.pytensorf.rewrite_pregrad(log_prior.sum() + likelihood.sum())
    function = pm.compile(
        [point, *inputs.values()],
        [total, pytensor.grad(total, point), log_prior],
        mode="NUMBA",
        on_unused_input="ignore",
    )
    return function.vm.jit_fn
