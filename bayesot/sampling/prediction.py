"""Predictions from any grammar with continuous parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import xarray as xr

from bayesot.errors import ModelError, by_name, locate, require_all
from bayesot.sampling.parameters import Layout, Parameter, Values
from bayesot.softmax import log_form_probabilities
from bayesot.tableaux import Distinct, Floats, Ints, Tableaux, checked

_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True, repr=False)
class Mode:
    """The most probable parameters.

    Attributes
    ----------
    parameters : Dataset
    log_likelihood : float
        The sum over tokens of log P(candidate), with no prior term.
    """

    parameters: xr.Dataset
    log_likelihood: float
    _main: str

    @property
    def weights(self) -> xr.DataArray:
        """The weights, or the ranking values, over ``constraint``."""
        return self.parameters[self._main]

    values = weights

    def __repr__(self) -> str:
        rest = self.parameters.drop_vars(self._main).items()
        scalars = "".join(f"\n{name}: {float(v):.4f}" for name, v in rest if not v.ndim)
        table = self.weights.to_series().to_string(float_format="{:.4f}".format, header=False)
        return f"Mode, with log-likelihood {self.log_likelihood:.4f}\n{table}{scalars}"


@dataclass(frozen=True, repr=False)
class Predictor:
    """Turns parameters into probabilities. A subclass supplies the members named with ``_``."""

    data: Tableaux

    _main: ClassVar[str]
    """The variable that has one number for each constraint."""

    def __post_init__(self) -> None:
        checked(self.data, "A model")

    def _parameters(self) -> list[Parameter]:
        raise NotImplementedError

    def _coords(self) -> dict[str, Sequence]:
        return {"constraint": self.data.constraints}

    def _distinct(self, data: Tableaux) -> Distinct:
        return data.distinct()

    def _log_probabilities(self, values: Values, data: Tableaux, **options: Any) -> Floats:
        """Return (draw, candidate), from values that have one leading dimension of draws."""
        raise NotImplementedError

    def with_data(self, data: Tableaux) -> Self:
        """Return the same model on other data."""
        return replace(self, data=data)

    @property
    def _layout(self) -> Layout:
        return Layout(self._parameters(), self._coords())

    def _values(self, source: Any) -> tuple[Values, xr.DataArray]:
        """Return the parameters with one leading dimension, and a template of their own ones."""
        if isinstance(source, xr.DataTree):
            source = source.children.get("posterior", source).to_dataset()
        elif isinstance(source, Mode):
            source = source.parameters
        elif isinstance(source, xr.DataArray):
            source = source.to_dataset(name=self._main)
        elif not isinstance(source, xr.Dataset):
            given = by_name(source, "Give a fit, a mode, or a mapping from constraint to number.")
            column = ("constraint", np.array(list(given.values()), float))
            source = xr.Dataset({self._main: column}, {"constraint": list(given)})
        if self._main not in source:
            raise ModelError(f"This has no {self._main}. Give a fit or a mode of the same grammar.")
        require_all(source["constraint"].values.tolist(), self.data.constraints, self._main)
        lead = source[self._main].isel(constraint=0, drop=True)
        layout = self._layout
        values = layout.unpack(np.full((lead.size, len(layout.priors)), np.nan))
        for parameter in layout.parameters:
            if parameter.name in source:
                array = source[parameter.name].transpose(*lead.dims, *parameter.dims).values
                for axis, dim in enumerate(parameter.dims, start=lead.ndim):
                    order = locate(layout.coords[dim], source[dim].values.tolist(), dim)
                    array = array.take(order, axis)
                if not np.isfinite(array).all():
                    raise ModelError(f"Every {parameter.name} must be a finite number.")
                values[parameter.name] = array.reshape(values[parameter.name].shape)
        return values, lead

    def _pieces(
        self, values: Values, pooled: Tableaux, **options: Any
    ) -> Iterator[tuple[slice, Tableaux, Floats]]:
        """Yield log probabilities (draw, candidate) for a few tableaux at a time."""
        for batch in batches(pooled.sizes, len(next(iter(values.values())))):
            part = pooled.take(batch)
            where = slice(pooled.offsets[batch[0]], pooled.offsets[batch[-1] + 1])
            yield where, part, self._log_probabilities(values, part, **options)

    def _prepare(self, data: Tableaux | None) -> tuple[Tableaux, Distinct]:
        data = self.data.align(data)
        return data, self._distinct(data)

    def log_predict(self, fit: Any, data: Tableaux | None = None, **options: Any) -> xr.DataArray:
        """Return each candidate's log probability, for each draw.

        Parameters
        ----------
        fit : DataTree, Mode, DataArray, or mapping of constraint to number
        data : Tableaux, optional
            New tableaux, with the same constraints in any order. By default the model's own.
        **options
            What the grammar takes, such as MaxEnt's `temperature`.

        Returns
        -------
        DataArray
            (chain, draw, candidate), or (candidate,) from a single grammar. With hidden structure
            a candidate is a parse.
        """
        values, lead = self._values(fit)
        data, (pooled, _, candidate) = self._prepare(data)
        log_p = np.empty((lead.size, pooled.n_candidates))
        for where, _, piece in self._pieces(values, pooled, **options):
            log_p[:, where] = piece
        return labelled(log_p.take(candidate, axis=1), lead, data.coords(), "log_probability")

    def predict(self, fit: Any, data: Tableaux | None = None, **options: Any) -> xr.DataArray:
        """Return each candidate's probability, for each draw. See `log_predict`."""
        result = self.log_predict(fit, data, **options).rename("probability")
        np.exp(result.values, out=result.values)
        return result

    def log_likelihood(
        self, fit: Any, data: Tableaux | None = None, **options: Any
    ) -> xr.DataArray:
        """Return the log probability of one token of each observed form, for each draw.

        Candidates without tokens are left out, and a form's parses are summed. The arguments are
        those of `log_predict`.
        """
        values, lead = self._values(fit)
        data, (pooled, _, candidate) = self._prepare(data)
        kept = [
            log_form_probabilities(piece, part.forms)[:, part.counts > 0]
            for _, part, piece in self._pieces(values, pooled, **options)
        ]
        seen = np.flatnonzero(data.counts)
        columns = np.searchsorted(np.flatnonzero(pooled.counts), candidate[seen])
        coords = xr.Dataset(coords=data.coords()).isel(candidate=seen).coords
        return labelled(np.hstack(kept).take(columns, axis=1), lead, coords, "log_likelihood")

    def rates(
        self, fit: Any, data: Tableaux | None = None, *, prob: float = 0.89, **options: Any
    ) -> xr.Dataset:
        """Summarise the predicted rate of each form, in little memory however large the data.

        `prob` is the mass of the equal-tailed interval; see `log_predict` for the rest.

        Returns
        -------
        Dataset
            ``mean``, ``lower``, ``upper`` and ``observed`` over ``candidate``. With hidden
            structure each form appears once, at its first parse.
        """
        if not 0 < prob < 1:
            raise ModelError("prob must lie between 0 and 1.")
        values, _ = self._values(fit)
        data, (pooled, _, candidate) = self._prepare(data)
        summary = np.empty((3, pooled.n_candidates))
        for where, part, piece in self._pieces(values, pooled, **options):
            p = np.exp(log_form_probabilities(piece, part.forms).T, order="C")
            summary[0, where] = p.mean(axis=1)
            p.sort(axis=1)  # Vectorised, and so faster than the selection that np.quantile does.
            summary[1:, where] = np.quantile(p, [(1 - prob) / 2, (1 + prob) / 2], axis=1)
        observed = data.counts / np.where(data.totals > 0, data.totals, np.nan)[data.tableau]
        names = "mean", "lower", "upper", "observed"
        columns = zip(names, [*summary[:, candidate], observed], strict=True)
        rates = xr.Dataset({k: ("candidate", v) for k, v in columns}, data.coords(), {"prob": prob})
        return rates.isel(candidate=np.unique(data.forms))


def batches(sizes: Ints, draws: int) -> list[Ints]:
    """Split blocks of candidates into groups whose draws fit in memory together."""
    batch = (np.cumsum(sizes) - sizes) // max(1, _CELLS_AT_ONCE // draws)
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch)) + 1)


def labelled(array: Floats, lead: xr.DataArray, coords: Any, name: str) -> xr.DataArray:
    """Give (grammar, candidate) the leading dimensions of `lead`, and the candidates' labels."""
    variable = (*lead.dims, "candidate"), array.reshape(*lead.shape, -1)
    # DataArray's own constructor would deep-copy every label.
    return xr.Dataset({name: variable}, {**lead.coords, **coords})[name]
