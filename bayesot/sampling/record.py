"""A fit as a DataTree that carries its data and its model."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

import bayesot as bo
from bayesot.errors import DataError, ModelError
from bayesot.priors import weights
from bayesot.tableaux import Floats, Tableaux

FORMAT_VERSION = 1

# ArviZ holds a number for each draw and observation. Past this many tokens that takes gigabytes.
MAX_TOKENS = 20_000
_RIPPLE = 1e-11


def describe(model: Any) -> str:
    """Write a model's settings, without its data, as JSON."""

    def encode(value: Any) -> Any:
        if is_dataclass(value):
            settings = {f.name: getattr(value, f.name) for f in fields(value) if f.name != "data"}
            return {"type": type(value).__name__, "settings": encode(settings)["items"]}
        if isinstance(value, Mapping):
            return {"items": [[key, encode(item)] for key, item in value.items()]}
        if isinstance(value, list | tuple):
            return [encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value

    return json.dumps(encode(model))


def model_of(fit: xr.DataTree) -> Any:
    """Rebuild the model, with its data, that gave `fit`."""
    data = Tableaux.from_xarray(fit["tableaux"].to_dataset())

    def decode(node: dict[str, Any]) -> Any:
        if "items" in node:
            return dict(node["items"])
        if node["type"] in ("MaxEnt", "StochasticOT"):
            return getattr(bo, node["type"])(data, **dict(node["settings"]))
        kind = getattr(weights, node["type"], None)
        if not (isinstance(kind, type) and issubclass(kind, weights.Prior | weights.Bias)):
            raise DataError(f"The fit names an unknown prior, {node['type']!r}.")
        return kind(**dict(node["settings"]))

    return json.loads(fit.attrs["model"], object_hook=decode)


def require_match(model: Any, fit: xr.DataTree) -> None:
    """Raise unless `fit` is a posterior of `model` on its own data."""
    if not isinstance(fit, xr.DataTree) or "model" not in fit.attrs:
        raise ModelError("This needs the result of the model's fit().")
    require_chains(fit["posterior"])
    origin = model_of(fit)
    if type(origin) is not type(model) or origin.data != model.data:
        raise ModelError("This fit comes from another kind of model or other data.")
    if origin != model:
        raise ModelError("This fit comes from a model with other priors or settings.")


def require_chains(posterior: Any) -> Any:
    """Return draws that still have both their dimensions."""
    if lost := [dim for dim in ("chain", "draw") if dim not in posterior.dims]:
        raise ModelError(
            f"This needs the {lost[0]} dimension. Keep it, as in fit.sel({lost[0]}=[0])."
        )
    return posterior


class _Deferred(BackendArray):
    """An array that is computed when it is first read."""

    def __init__(self, shape: tuple[int, ...], compute: Callable[[], Floats]) -> None:
        self.shape, self.dtype, self.compute = shape, np.dtype(float), compute

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(
            key, self.shape, support, lambda basic: self.compute()[basic]
        )


class _Pointwise:
    """The log-likelihood of each token, or of each tableau where the tokens are too many."""

    def __init__(self, model: Any, posterior: xr.Dataset) -> None:
        self.model, self.posterior = model, posterior
        data = model.data
        if data.n_tokens <= MAX_TOKENS:
            self.unit, self.size = "token", data.n_tokens
        else:
            self.unit, self.size = "tableau", np.count_nonzero(data.totals)

    def __call__(self) -> Floats:
        data = self.model.data
        seen = np.flatnonzero(data.counts)
        log_p = self.model.log_likelihood(self.posterior).values
        # ArviZ's LOO fails on a term that is constant, as for a tableau with one candidate.
        constant = np.ptp(log_p, axis=(0, 1)) < _RIPPLE / 10
        log_p[..., constant] -= _RIPPLE * np.random.default_rng(0).random((*log_p.shape[:2], 1))
        if self.unit == "token":
            return np.repeat(log_p, data.counts[seen].astype(int), axis=-1)
        starts = np.unique(data.tableau[seen], return_index=True)[1]
        return np.add.reduceat(log_p * data.counts[seen], starts, axis=-1)


def pointwise(model: Any, posterior: xr.Dataset) -> xr.Dataset:
    """Return the ``log_likelihood`` group. It costs nothing until ArviZ reads it."""
    compute = _Pointwise(model, posterior)
    shape = posterior.sizes["chain"], posterior.sizes["draw"], int(compute.size)
    lazy = indexing.MemoryCachedArray(indexing.LazilyIndexedArray(_Deferred(shape, compute)))
    variable = xr.Variable(("chain", "draw", compute.unit), lazy, encoding={"zlib": True})
    coords = {"chain": posterior["chain"], "draw": posterior["draw"], compute.unit: range(shape[2])}
    return xr.Dataset({"counts": variable}, coords)
