"""The smallest bulk effective sample per second of a whole fit, beside hand-written PyMC and Stan.

Name cases to run only those. Stan needs CmdStan, and ``uv sync --group benchmarks``.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import bayesot as bo
from analyses.benchmarks.synthetic import tableaux
from analyses.common import corpus, write

CASES: dict[str, Callable[[], bo.Tableaux]] = {
    "dutch": lambda: bo.load("dutch"),
    "hungarian": lambda: bo.read(corpus() / "maxent-ot/sample_hu_wug.txt"),
    "large": lambda: tableaux(2000, 40),
    "persian": lambda: bo.read(corpus() / "persian/speakers"),
}


def timed(*arguments: object, cache: Path) -> tuple[str, float]:
    """Run Python with its compiler caches in `cache`, and return its output and its wall time."""
    caches = {"NUMBA_CACHE_DIR": str(cache), "PYTENSOR_FLAGS": f"base_compiledir={cache}"}
    start = time.perf_counter()
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return done.stdout, time.perf_counter() - start


def race(name: str, who: str, folder: Path) -> dict[str, Any]:
    """Fit with empty caches, then with warm ones. Quick fits give the median of three."""

    def once(*options: str) -> dict[str, Any]:
        script = "analyses.benchmarks.contestants"
        output, wall = timed(script, who, folder / "data.npz", *options, cache=folder / who)
        return json.loads(output.splitlines()[-1]) | {"process": wall}

    # A peer's long fit is too slow to run twice, so a few draws fill its cache.
    brief = who != "bayesot" and (name in ("large", "persian") or who == "stan")
    cold = once("brief") if brief else once()
    runs = [once()]
    runs += [once() for _ in range(2) if runs[0]["seconds"] < 12]
    warm = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
    extra = cold["seconds"] - (once("brief") if brief else warm)["seconds"]
    return {"data": name, "tool": who, "cold": warm["seconds"] + extra, **warm}


def main() -> None:
    rows: list[dict[str, Any]] = []
    processes = []
    for name in sys.argv[1:] or CASES:
        data = CASES[name]()
        arrays: dict[str, Any] = {
            key: getattr(data, key) for key in ("offsets", "violations", "counts", "totals")
        }
        if data.groups:
            arrays["speaker"] = data.factor("speaker")[1]
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            np.savez(folder / "data.npz", **arrays)
            tools = ["bayesot", "pymc", *([] if data.groups else ["stan"])]
            found = {who: race(name, who, folder) for who in tools}
            rows += found.values()
            command = {"dutch": ["report", name, "--out", folder / "report"]}
            command["hungarian"] = ["fit", data.source]
            if name in command:
                walls = [
                    timed("bayesot", *command[name], cache=folder / "bayesot")[1] for _ in "1234"
                ]
                seconds, script = float(np.median(walls[1:])), found["pymc"]["process"]
                processes.append((f"{command[name][0]} {name}", seconds, script, script / seconds))
    table = pd.DataFrame(rows).set_index(["data", "tool"]).drop(columns="process")
    table["ess/s"] = table["ess"] / table["seconds"]
    table["our lead"] = table["ess/s"].xs("bayesot", level="tool") / table["ess/s"]
    columns = ["command", "seconds", "PyMC script's seconds", "ratio"]
    write("fitting", fits=table, processes=pd.DataFrame(processes, columns=columns))


if __name__ == "__main__":
    main()
