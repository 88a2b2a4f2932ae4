"""What ten times the tableaux costs in time and memory."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import bayesot as bo
from analyses.benchmarks.synthetic import tableaux
from analyses.common import write

SIZES = (1_000, 10_000)
CONSTRAINTS = 10


def cost(job: Callable[[], object]) -> tuple[float, float]:
    """Return the best time in seconds, and the peak of what Python and NumPy allocate, in MB."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < 3 and len(times) < 30):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak / 1e6


def costs(n: int, folder: Path) -> pd.DataFrame:
    data = tableaux(n, CONSTRAINTS)
    bo.write(data, folder / "data.csv")
    model = bo.MaxEnt(data)
    density, fit = model._density(), model.fit(seed=1)
    few = fit["posterior"].to_dataset().isel(draw=slice(50))
    jobs: dict[str, Callable[[], object]] = {
        "read": lambda: bo.read(folder / "data.csv"),
        "mode": model.mode,
        "100 gradients": lambda: density(np.ones((100, CONSTRAINTS))),
        "predict, 200 draws": lambda: model.predict(few),
        "report": lambda: bo.write_report(data, folder / "report", seed=1),
    }
    return pd.DataFrame(map(cost, jobs.values()), list(jobs), ["seconds", "MB"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (costs(n, Path(folder)) for n in SIZES)
    columns = {f"{SIZES[0]:,}": small, f"{SIZES[1]:,}": large, "ratio": large / small}
    write("scaling", growth=pd.concat(columns, axis=1))


if __name__ == "__main__":
    main()
