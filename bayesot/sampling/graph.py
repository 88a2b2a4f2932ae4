"""The PyMC model: the one definition of every prior and of the observed distribution."""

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
from bayesot.sampling.parameters import Outline, Values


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


def _variable(family: str, name: str, prior: Any, values: Values, dims: Any) -> Any:
    """Declare the elements of one family. `prior` stacks the arguments of its distribution."""
    options = {"dims": dims, "shape": tuple(prior.shape)[1:]}
    match family:
        case "Fixed":
            return prior[0]
        case "HalfNormal" | "Exponential":
            return getattr(pm, family)(name, prior[0], **options)
        case "TruncatedNormal":
            return pm.TruncatedNormal(name, prior[0], prior[1], lower=0, **options)
        case "Biased":
            mean = values["bias_strength"] * prior[0]
            return pm.TruncatedNormal(name, mean, values["bias_sd"], lower=0, **options)
        case _:
            return getattr(pm, family)(name, prior[0], prior[1], **options)


def _parameter(outline: Outline, data: Values, values: Values) -> Any:
    dims = outline.dims or None
    whole = len(outline.families) == 1
    blocks = []
    for family in outline.families:
        name = outline.block(family)
        blocks.append(
            _variable(family, name, data[f"{name}_prior"], values, dims if whole else None)
        )
    if whole:
        return blocks[0]
    joined = pt.concatenate(blocks)[data[f"{outline.name}_order"]]
    return pm.Deterministic(outline.name, joined, dims=dims)


def build(structure: Structure, arrays: Values, coords: Mapping[str, Sequence]) -> Any:
    """Return the PyMC model. Every number enters as `pm.Data`, so that compiled code is reused."""
    with pm.Model(coords={**coords, "candidate": range(len(arrays["counts"]))}) as model:
        data = {name: pm.Data(f"{name}_data", array) for name, array in arrays.items()}
        values: Values = {}
        for outline in structure.outlines:
            values[outline.name] = _parameter(outline, data, values)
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
    for variable in model.free_RVs:
        model.rvs_to_transforms[variable] = None  # The sampler's geometry takes their place.
    *priors, likelihood = model.logp([*model.free_RVs, model["counts"]], jacobian=False, sum=False)
    log_prior = pt.concatenate([term.ravel() for term in priors])

    point = pt.dvector("point")
    inputs = {model[f"{name}_data"]: model[f"{name}_data"].type() for name in arrays}
    replacements, start = dict(inputs), 0
    for variable in model.free_RVs:
        shape = inputs[model[f"{variable.name}_prior_data"]].shape[1:]
        stop = start + shape.prod()
        value = (
            point[start:stop].reshape(shape, ndim=variable.ndim) if variable.ndim else point[start]
        )
        replacements[model.rvs_to_values[variable]], start = value, stop
    log_prior, likelihood = graph_replace([log_prior, likelihood], replacements, strict=False)
    total = pm.pytensorf.rewrite_pregrad(log_prior.sum() + likelihood.sum())
    function = pm.compile(
        [point, *inputs.values()],
        [total, pytensor.grad(total, point), log_prior],
        mode="NUMBA",
        on_unused_input="ignore",
    )
    return function.vm.jit_fn
