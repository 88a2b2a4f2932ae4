"""The only caller of the sampler: nutpie, on the compiled density in whitened coordinates."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import nutpie
import pyarrow as pa
from numba import carray, types
from nutpie.compile_pymc import CompiledPyMCModel
from tqdm import tqdm

from bayesot.compiled import callback
from bayesot.sampling.geometry import Geometry
from bayesot.sampling.pointers import DOUBLES, pointer
from bayesot.sampling.warp import MEAN, log_density
from bayesot.tableaux import Floats

# nutpie's statistics, under the names that ArviZ looks for.
_STATISTICS = {
    "diverging": "diverging",
    "energy": "energy",
    "depth": "tree_depth",
    "n_steps": "n_steps",
    "step_size": "step_size",
    "mean_tree_accept": "acceptance_rate",
    "maxdepth_reached": "reached_max_treedepth",
    "logp": "lp",
}


@callback(types.int64(types.uint64, DOUBLES, DOUBLES, DOUBLES, types.voidptr))
def _log_density(dimension: int, z: Any, gradient_out: Any, total_out: Any, user: Any) -> int:
    """The density as a C callback, so that the chains run in parallel without the GIL."""
    n = np.intp(dimension)
    address, table, plan_at, lean_at, rows = carray(user, 5, np.intp)
    plan = carray(pointer(plan_at), (MEAN + 1, n), np.float64)
    lean = carray(pointer(lean_at), (rows, n), np.float64)
    gradient = carray(gradient_out, n)
    total_out[0] = log_density(carray(z, n), gradient, plan, lean, address, table)
    # nutpie takes a positive code as a divergence.
    return 0 if np.isfinite(total_out[0] + gradient.sum()) else 4


@callback(types.int64(types.uint64, types.uint64, DOUBLES, DOUBLES, types.voidptr))
def _record(dimension: int, _: int, z: Any, out: Any, user: Any) -> int:
    for i in range(dimension):
        out[i] = z[i]
    return 0


def _model(geometry: Geometry) -> Any:
    density, size = geometry.density, geometry.density.size
    held = [np.ascontiguousarray(a) for a in (density.table, geometry.plan, geometry.lean)]
    addresses = [density.address, *(array.ctypes.data for array in held), len(geometry.lean)]
    return CompiledPyMCModel(
        compiled_logp_func=_log_density,
        compiled_expand_func=_record,
        # Starts about as dispersed as the posterior give R-hat something to detect.
        initial_point_func=lambda seed: np.random.default_rng(seed).uniform(-2, 2, size),
        user_data=np.array(addresses, np.intp),
        shared_data={"held": (held, density)},
        shared_var_keys={},
        n_expanded=size,
        shape_info=(["z"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        dims={},
        _n_dim=size,
        _shapes={"z": (size,)},
        _coords={},
    )


def run(
    geometry: Geometry, chains: int, tune: int, draws: int, target_accept: float, seed: int
) -> tuple[Floats, dict[str, Any]]:
    """Return points (chain, draw, size) and the sampler's statistics (chain, draw)."""
    done = [0]

    def count(progress: Sequence[Any]) -> None:
        done[0] = sum(chain.finished_draws for chain in progress)

    sampler = nutpie.sample(
        _model(geometry),
        chains=chains,
        tune=tune,
        draws=draws,
        target_accept=target_accept,
        seed=seed,
        blocking=False,
        return_raw_trace=True,
        progress_bar=False,
        progress_callback=count,
    )
    trace = None
    try:
        with tqdm(
            total=chains * (tune + draws), desc="Sampling", unit=" draws", delay=3, leave=False
        ) as bar:
            while trace is None:
                with suppress(TimeoutError):
                    trace = sampler.wait(timeout=0.5)
                bar.update(done[0] - bar.n)
    except KeyboardInterrupt:
        sampler.cancel()
        raise

    def gather(batches: Sequence[Any], name: str) -> Any:
        columns = [pa.array(batch.column(name)).slice(tune) for batch in batches]
        return np.stack([(c.flatten() if name == "z" else c).to_numpy(False) for c in columns])

    positions, statistics = trace.get_arrow_trace()
    points, _ = geometry.to_points(gather(positions, "z").reshape(chains, draws, -1))
    return points, {ours: gather(statistics, theirs) for theirs, ours in _STATISTICS.items()}
