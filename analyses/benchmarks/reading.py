"""How reading and checking grow with a file's size, and what reading costs beside pandas.

The file is FinnSyll's 43,140 candidates if BAYESOT_CORPUS is set, and otherwise a simulated one of
that shape. Larger files repeat it with new labels, and with the last constraint's violations
multiplied, so that there are more distinct tableaux too.
"""

import csv
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import bayesot as bo

COPIES = (1, 2, 5, 10)
TARGET = 5


def base_rows() -> list[list[str]]:
    """Return the two header rows and the candidates."""
    if corpus := os.environ.get("BAYESOT_CORPUS"):
        with Path(corpus, "finnsyll", "MaxEntInput.csv").open(encoding="utf-8") as file:
            return list(csv.reader(file))
    marks = np.random.default_rng(1).poisson(0.6, (43_140, 5))
    rows = [["", "", "", "C1", "C2", "C3", "C4", "C5"]] * 2
    for i, row in enumerate(marks.tolist()):
        labels = ["" if i % 3 else f"word{i // 3}", f"word{i // 3}-{i % 3}", str(int(i % 3 == 0))]
        rows.append(labels + [str(n or "") for n in row])
    return rows


def write_copies(rows: list[list[str]], copies: int, path: Path) -> None:
    """Write the file that is `copies` times as long."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerows(rows)
        for copy in range(1, copies):
            for given, output, *numbers, last in rows[2:]:
                marks = str(int(last or 0) * (copy + 1) or "")
                writer.writerow([given and f"{given}{copy}", f"{output}{copy}", *numbers, marks])


def seconds(jobs: list[Callable[[], object]], repeats: int) -> list[float]:
    """Return each job's least CPU time. The jobs take turns, to meet the same machine."""
    times = np.empty((repeats, len(jobs)))
    for repeat, job in np.ndindex(times.shape):
        start = time.process_time()
        jobs[job]()
        times[repeat, job] = time.process_time() - start
    return times.min(axis=0).tolist()


def main() -> None:
    """Print the table."""
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    rows, results = base_rows(), []
    with tempfile.TemporaryDirectory() as folder:
        for copies in COPIES:
            path = Path(folder, f"{copies}.csv")
            write_copies(rows, copies, path)
            bare = partial(pd.read_csv, path)
            read, pandas = seconds([partial(bo.read, path), bare], 30 // copies + 2)
            data = bo.read(path)
            (check,) = seconds([data.check], 2)
            results.append((data.n_candidates, read, pandas, check))
    table = pd.DataFrame(results, columns=["candidates", "read s", "read_csv s", "check s"])
    table["read / read_csv"] = table["read s"] / table["read_csv s"]
    for job in ("read", "check"):
        table[f"{job} µs per candidate"] = 1e6 * table[f"{job} s"] / table["candidates"]
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(f"\nTarget: read / read_csv at most {TARGET} on the first file.")
    for job in ("read", "check"):
        slope = np.polyfit(np.log(table["candidates"]), np.log(table[f"{job} s"]), 1)[0]
        print(f"The time to {job} grows as size^{slope:.2f} (linear is 1).")


if __name__ == "__main__":
    main()
