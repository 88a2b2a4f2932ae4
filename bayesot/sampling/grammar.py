"""Inference for any grammar with continuous parameters: its mode, posterior and evidence."""

from __future__ import annotations

import secrets
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import xarray as xr

import bayesot as bo
from bayesot.errors import ConvergenceWarning, DataError, DataWarning, ModelError, whole
from bayesot.estimate import Estimate
from bayesot.sampling import record
from bayesot.sampling.parameters import Layout, Values
from bayesot.sampling.prediction import Mode, Predictor
from bayesot.tableaux import Floats, Ints, Tableaux

if TYPE_CHECKING:
    from bayesot.sampling.density import Density, Structure

_MAX_TAIL = 10


@dataclass(frozen=True, repr=False)
class Grammar(Predictor):
    """An immutable description of a model. A subclass supplies the members named with ``_``."""

    _graph: ClassVar[str]
    """The module that defines ``harmony(values, data, options)`` in PyTensor."""

    def _options(self) -> Hashable:
        """Whatever, besides the parameters' families, decides the form of the graph."""
        return ()

    def _arrays(self, data: Tableaux) -> Values:
        """The arrays that the graph needs, with names and types that do not depend on `data`."""
        raise NotImplementedError

    def _order(self, data: Tableaux) -> Ints:
        """The order in which the likelihood runs through the tableaux fastest."""
        # Loops over tableaux of one size are easy to predict, which halves the time on large data.
        return np.argsort(data.sizes, kind="stable")

    def _derived(self, values: Values) -> dict[str, tuple[tuple[str, ...], Floats]]:
        """Further variables to report: their own dimensions, and their values."""
        return {}

    def _starts(self, layout: Layout, rng: np.random.Generator) -> Floats:
        """Points from which to search for modes. One is enough for a concave density."""
        return np.array([[prior.typical for prior in layout.priors]])

    def _watched(self, layout: Layout, points: Floats) -> Floats:
        """The quantities whose R-hat and effective sample decide whether a run has converged."""
        return points

    def _recipe(self, data: Tableaux, layout: Layout) -> tuple[Structure, Values]:
        from bayesot.sampling.density import Structure

        observed = {name: getattr(data, name) for name in ("counts", "offsets", "forms", "tableau")}
        observed["totals"] = data.totals.astype(np.int64)
        structure = Structure(self._graph, self._options(), layout.outlines)
        return structure, layout.arrays | self._arrays(data) | observed

    def _density(self, *, prior_only: bool = False) -> Density:
        from bayesot.sampling.density import Density

        layout = self._layout
        if not layout.priors:
            raise ModelError("Every parameter is fixed, so there is nothing to estimate.")
        if prior_only:
            data = self.data.take(self.data.sizes.argmin())
            data = data.with_counts(0 * data.counts)
        elif not self.data.counts.any():
            raise DataError("The data have no observations: every count is 0 or blank.")
        else:
            data = self.data
            if data.parses is None:  # Shuffling the labels would cost more than the numbers do.
                data = replace(data, candidates=("",) * data.n_candidates)
            data = self._distinct(data).data
            order = self._order(data)
            data = data.take(order[data.totals[order] > 0])
        return Density(*self._recipe(data, layout), layout)

    def to_pymc(self) -> Any:
        """Return the model as an ordinary ``pymc.Model``, to sample or to extend by hand.

        Its observed variable, ``counts``, has one log-likelihood term for each tableau.
        """
        from bayesot.sampling.graph import build

        self.data.require_counts()
        layout = self._layout
        return build(*self._recipe(self.data, layout), layout.coords)

    def mode(self) -> Mode:
        """Return the maximum of the posterior density over the parameters themselves."""
        mode = self._mode()
        if self.data.proportions and self._layout.priors:
            warnings.warn(
                "The data are proportions, which the mode takes as counts, so the prior pulls it "
                "further than it would with real tokens. Rescale the data (--tokens-per-input N), "
                "or in MaxEnt use max_likelihood (--max-likelihood).",
                DataWarning,
                stacklevel=2,
            )
        return mode

    def _mode(self) -> Mode:
        from bayesot.sampling.peaks import climb

        layout = self._layout
        if unbounded := [prior for prior in layout.priors if not prior.has_mode]:
            raise ModelError(f"{unbounded[0]} has infinite density at its edge, and so no mode.")
        point = np.empty(0)
        if layout.priors:
            density = self._density()
            starts = self._starts(layout, np.random.default_rng(0))
            best, *rest = sorted((climb(density, x) for x in starts), key=lambda p: -p.height)
            point = best.point
            if not best.shortfall < 1e-4:
                _warn("The optimiser stopped before it reached the mode. Do not report it.")
            if any(p.height > best.height - 2 and abs(p.point - point).max() > 0.1 for p in rest):
                _warn("Other parameters fit about as well as this mode. fit() shows them all.")
        parameters = self._dataset(layout, point, ())
        terms = self.log_likelihood(parameters).values * self.data.counts[self.data.counts > 0]
        return Mode(parameters, float(terms.sum()), self._main)

    def fit(self, *, seed: int | None = None, draws: int = 1000, chains: int = 4) -> xr.DataTree:
        """Sample the posterior.

        A run with a divergence, an R-hat over 1.01 or an effective sample under 400 is repeated,
        tighter or longer. If that fails too, a `ConvergenceWarning` says why and
        ``fit.attrs["converged"]`` is 0.

        Parameters
        ----------
        seed : int, optional
            The same seed gives the same draws. The one used is in ``fit.attrs["seed"]``.
        draws : int
            The least number of draws in each chain.
        chains : int
            The least number of chains.

        Returns
        -------
        DataTree
            ArviZ's usual groups, and the data in ``tableaux``.
        """
        self.data.require_counts()
        fit = self._sample(self._density(), seed, draws, chains)
        fit["log_likelihood"] = record.pointwise(self, fit["posterior"].to_dataset())
        return fit

    def sample_prior(self, *, seed: int | None = None, draws: int = 1000) -> xr.Dataset:
        """Sample the prior. `predict`, `rates` and `simulate` take the result in place of a fit."""
        return self._sample(self._density(prior_only=True), seed, draws, 4)[
            "posterior"
        ].to_dataset()

    def _sample(self, density: Density, seed: int | None, draws: int, chains: int) -> xr.DataTree:
        from bayesot.sampling.posterior import sample

        seed = secrets.randbits(32) if seed is None else whole(seed, "seed", 0)
        draws, chains = whole(draws, "draws", 4), whole(chains, "chains", 2)
        rng, layout = np.random.default_rng(seed), density.layout
        if spiked := [prior for prior in layout.priors if prior.tail > _MAX_TAIL]:
            raise ModelError(
                f"{spiked[0]} is not vague: much of its mass lies in a spike at its bound, which "
                "the sampler would miss. Use a shape of 0.1 or more, or a log-scale sd of 10 or "
                "less. To ask whether a weight is 0, use bayes_factor."
            )
        watch = partial(self._watched, layout)
        found = sample(density, self._starts(layout, rng), watch, chains, draws, rng)
        if found.complaint:
            _warn(found.complaint)
        lead = ("chain", "draw")
        posterior = self._dataset(layout, found.points, lead)
        log_prior = layout.unpack(self._density(prior_only=True)(found.points)[2], fixed=0.0)
        dims = {p.name: lead + p.dims for p in layout.parameters}
        attrs = {
            "bayesot_version": bo.__version__,
            "format_version": record.FORMAT_VERSION,
            "model": record.describe(self),
            "seed": seed,
            "converged": int(not found.complaint),
            "complaint": found.complaint,
            "max_rhat": found.rhat,
            "min_ess_bulk": found.ess,
            "divergences": found.divergences,
            "target_accept": found.target_accept,
            "modes": found.modes,
        }
        groups = {
            "/": xr.Dataset(attrs=attrs),
            "posterior": posterior,
            "sample_stats": xr.Dataset(
                {name: (lead, values) for name, values in found.statistics.items()},
                {dim: posterior[dim] for dim in lead},
            ),
            "log_prior": xr.Dataset(
                {name: (dims[name], log_prior[name]) for name in layout.free}, posterior.coords
            ),
            "observed_data": xr.Dataset({"counts": ("candidate", self.data.counts)}),
            "tableaux": self.data.to_xarray(),
        }
        return xr.DataTree.from_dict(groups)

    def _dataset(self, layout: Layout, points: Floats, lead: tuple[str, ...]) -> xr.Dataset:
        values = layout.unpack(points)
        shown = [p for p in layout.parameters if p.name in (self._main, *layout.free)]
        variables = {p.name: (p.dims, values[p.name]) for p in shown} | self._derived(values)
        coords = {dim: range(size) for dim, size in zip(lead, points.shape, strict=False)}
        used = {dim: layout.coords[dim] for dims, _ in variables.values() for dim in dims}
        return xr.Dataset(
            {name: (lead + dims, array) for name, (dims, array) in variables.items()}, coords | used
        )

    def log_evidence(self, fit: xr.DataTree) -> Estimate:
        """Return the log marginal likelihood of the tokens, with its Monte Carlo ``error``."""
        from bayesot.sampling.evidence import bridge

        record.require_match(self, fit)
        if not fit.attrs["converged"]:
            raise ModelError(f"The evidence needs a converged fit. {fit.attrs['complaint']}")
        density = self._density()
        values, lead = self._values(fit)
        points = density.layout.pack(values).reshape(*lead.shape, -1)
        return bridge(density, points, np.random.default_rng([int(fit.attrs["seed"]), 1]))


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=4)
