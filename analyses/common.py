"""Where the analyses write, and where they find outside data."""

import os
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import bayesot as bo


def write(analysis: str, **results: pd.DataFrame | Figure) -> None:
    """Write each table as CSV, and each figure as PDF and PNG, to analyses/output/`analysis`."""
    folder = Path(__file__).parent / "output" / analysis
    folder.mkdir(parents=True, exist_ok=True)
    for name, result in results.items():
        if isinstance(result, Figure):
            for suffix in ("pdf", "png"):
                bo.plots.save(result, folder / f"{name}.{suffix}")
        else:
            result.to_csv(folder / f"{name}.csv")
            print(f"\n{name}\n{result.to_string(float_format='{:.4g}'.format)}")
    print(f"\nWrote {folder}")


def corpus() -> Path:
    """Return the folder of outside files that BAYESOT_CORPUS names."""
    if not os.environ.get("BAYESOT_CORPUS"):
        raise SystemExit("This script needs the real files: set BAYESOT_CORPUS to their folder.")
    return Path(os.environ["BAYESOT_CORPUS"])
