"""Labelled arrays that say whether they are exact."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from bayesot.tableaux import Floats, Tableaux

if TYPE_CHECKING:
    import xarray as xr


def labelled(
    name: str, values: Any, dims: tuple[str, ...], coords: dict[str, Any], error: Floats | None
) -> xr.DataArray:
    """Wrap exact values, or estimates with `error` as their ``standard_error`` coordinate."""
    import xarray as xr

    if error is not None:
        coords = {**coords, "standard_error": (dims, error)}
    return xr.DataArray(values, coords, dims, name, {"exact": int(error is None)})


def by_candidate(data: Tableaux, name: str, values: Floats, error: Floats | None) -> xr.DataArray:
    """Wrap one number for each candidate."""
    return labelled(name, values, ("candidate",), data.coords(), error)
