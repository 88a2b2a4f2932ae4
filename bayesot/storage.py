"""Fits on disk, as netCDF."""

from os import PathLike
from typing import Any

import xarray as xr

from bayesot.errors import DataError, ModelError
from bayesot.output import as_path, atomic, protect, sources
from bayesot.sampling.record import FORMAT_VERSION, model_of, pointwise, require_chains


def save_fit(fit: xr.DataTree, path: str | PathLike[str]) -> None:
    """Write a fit to netCDF, with its data, model, seed and format version.

    The ``log_likelihood`` group is large and follows from the rest, so `open_fit` restores it.
    """
    if not isinstance(fit, xr.DataTree) or "format_version" not in fit.attrs:
        raise ModelError("save_fit takes what MaxEnt.fit or StochasticOT.fit returned.")
    require_chains(fit["posterior"])
    protect(sources(fit["tableaux"].attrs["source"]), path)
    with atomic(path) as temporary:
        fit.drop_nodes("log_likelihood", errors="ignore").to_netcdf(temporary, engine="h5netcdf")


def open_fit(path: str | PathLike[str]) -> tuple[Any, xr.DataTree]:
    """Return ``(model, fit)`` from a file that `save_fit` wrote, ready to predict."""
    as_path(path).stat()  # A missing file gets the usual error.
    try:
        fit = xr.load_datatree(as_path(path), engine="h5netcdf")
    except (OSError, ValueError) as error:
        raise DataError(f"{path} is not a netCDF file, or is damaged: {error}") from error
    if "format_version" not in fit.attrs or "model" not in fit.attrs:
        raise DataError(f"{path} is a netCDF file, but not a fit that bayesot saved.")
    if fit.attrs["format_version"] > FORMAT_VERSION:
        raise DataError(
            f"{path} has format version {fit.attrs['format_version']}, and this bayesot reads up "
            f"to {FORMAT_VERSION}. Upgrade bayesot."
        )
    model = model_of(fit)
    fit["log_likelihood"] = pointwise(model, fit["posterior"].to_dataset())
    return model, fit
