"""The table of a fit that the command line prints."""

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import summary


def summarise(fit: xr.DataTree) -> pd.DataFrame:
    """Return ArviZ's summary, unrounded, without the effects of single speakers or items."""
    names = [name for name, variable in fit["posterior"].data_vars.items() if variable.ndim <= 3]
    with np.errstate(invalid="ignore", divide="ignore"):  # A fixed weight has no diagnostics.
        table = summary(fit, var_names=names, round_to="none")
    return pd.DataFrame(table).drop(columns=["mcse_mean", "mcse_sd"])
