"""One timed fit in a fresh process: ``python -m analyses.benchmarks.contestants WHO FILE.npz``.

The peers are what a competent user writes by hand, at their samplers' default settings. Libraries
are imported before the clock starts. The last line printed is the result, as JSON.
"""

import json
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

# A brief run only fills the disk cache.
LENGTH = 10 if "brief" in sys.argv[3:] else 1000

Fit = Callable[[], tuple[dict[str, Any], int]]
"""Runs the fit, and returns the draws (chain, draw, ...) by name and the divergences."""


def _draws(fit: Any) -> tuple[dict[str, Any], int]:
    names = [name for name in ("weight", "speaker_spread") if name in fit["posterior"]]
    divergences = int(fit["sample_stats"]["diverging"].sum())
    return {name: fit["posterior"][name].values for name in names}, divergences


def ours(arrays: Any, folder: Path) -> Fit:
    import nutpie  # noqa: F401
    import pymc  # noqa: F401

    import bayesot as bo

    speakers = {"speaker": tuple(arrays["speaker"])} if "speaker" in arrays else {}
    data = bo.Tableaux(
        constraints=tuple(map(str, range(arrays["violations"].shape[1]))),
        inputs=tuple(map(str, range(len(arrays["totals"])))),
        candidates=tuple(map(str, range(len(arrays["counts"])))),
        groups=speakers,
        **{name: arrays[name] for name in ("offsets", "violations", "counts")},
    )
    return lambda: _draws(bo.MaxEnt(data, by=list(speakers)).fit(seed=1))


def by_hand(arrays: Any, folder: Path) -> Fit:
    import nutpie  # noqa: F401
    import pymc as pm
    import pytensor.tensor as pt

    sizes = np.diff(arrays["offsets"])
    real = np.arange(sizes.max()) < sizes[:, None]
    k = arrays["violations"].shape[1]
    violations, counts = np.zeros((*real.shape, k)), np.zeros(real.shape, int)
    violations[real], counts[real] = arrays["violations"], arrays["counts"]

    def fit() -> tuple[dict[str, Any], int]:
        with pm.Model():
            weight = pm.HalfNormal("weight", 10, shape=k)
            if "speaker" in arrays:
                spread = pm.HalfNormal("speaker_spread", 2, shape=k)
                z = pm.Normal("z", shape=(arrays["speaker"].max() + 1, k))
                own = pt.softplus(pt.log(pt.expm1(weight)) + spread * z)
                harmony = -(violations * own[arrays["speaker"], None]).sum(axis=-1)
            else:
                harmony = -(violations.reshape(-1, k) @ weight).reshape(real.shape)
            if not real.all():
                harmony += np.where(real, 0, -1e3)
            p = pt.special.softmax(harmony, axis=-1)
            if (arrays["totals"] == 1).all():
                pm.Categorical("choice", logit_p=harmony, observed=counts.argmax(axis=1))
            else:
                pm.Multinomial("counts", counts.sum(axis=1), p, observed=counts)
            return _draws(
                pm.sample(LENGTH, tune=LENGTH, chains=4, random_seed=1, progressbar=False)
            )

    return fit


def stan(arrays: Any, folder: Path) -> Fit:
    from cmdstanpy import CmdStanModel

    source = folder / "maxent.stan"  # The executable stays beside it, as Stan's disk cache.
    if not source.exists():
        shutil.copy(Path(__file__).with_name(source.name), source)
    n, k = arrays["violations"].shape
    data = {"T": len(arrays["totals"]), "N": n, "K": k, **arrays}

    def fit() -> tuple[dict[str, Any], int]:
        model = CmdStanModel(stan_file=source, stanc_options={"O1": True})
        run = model.sample(
            data, iter_warmup=LENGTH, iter_sampling=LENGTH, chains=4, seed=1, show_progress=False
        )
        weight = run.stan_variable("weight").reshape(4, -1, k)
        return {"weight": weight}, int(run.method_variables()["divergent__"].sum())

    return fit


def main() -> None:
    who, path = sys.argv[1], Path(sys.argv[2])
    fit = {"bayesot": ours, "pymc": by_hand, "stan": stan}[who](dict(np.load(path)), path.parent)
    start = time.perf_counter()
    draws, divergences = fit()
    seconds = time.perf_counter() - start

    from arviz_stats.base import array_stats

    ess = min(array_stats.ess(x, chain_axis=0, draw_axis=1).min() for x in draws.values())
    print(json.dumps({"seconds": seconds, "ess": ess, "divergences": divergences}))


if __name__ == "__main__":
    main()
