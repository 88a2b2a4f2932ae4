"""A model's log density as machine code, cached on disk by the model's structure.

PyMC builds the graph and PyTensor compiles it, but only the first time that a structure is met.
After that the code loads from disk: no graph is built, and PyMC is not imported.
"""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from threading import Lock
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import overload

from bayesot.compiled import callback, compiled, fingerprint
from bayesot.sampling.parameters import Layout, Outline, Values
from bayesot.sampling.pointers import DENSITY, call_density, pointer
from bayesot.slices import slices
from bayesot.tableaux import Floats

_ROW = 4  # A row of the table of arrays: an address, and up to three lengths.


class Structure(NamedTuple):
    """Everything but the numbers. The graph is built from this alone, so it is a safe cache key.

    `module` defines ``harmony(values, data, options)``, the symbolic harmony of each candidate.
    """

    module: str
    options: Hashable
    outlines: tuple[Outline, ...]


class Density:
    """The joint log density of parameters and counts, as a function of a flat point."""

    def __init__(self, structure: Structure, arrays: Values, layout: Layout) -> None:
        self.layout = layout
        self.size = len(layout.priors)
        # pm.Data makes signed integers 32 bits wide. The table points into these copies.
        self._arrays = {
            name: np.array(a, np.int32 if a.dtype.kind == "i" else a.dtype, order="C")
            for name, a in arrays.items()
        }
        self.table = np.zeros((len(arrays) + 1, _ROW), np.intp)
        self.table[0, 0] = self.size
        for row, array in zip(self.table[1:], self._arrays.values(), strict=True):
            row[: 1 + array.ndim] = array.ctypes.data, *array.shape
        self.address = _load(structure, self._arrays, layout.coords).address

    def __call__(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the log density, its gradient and each element's log prior, at each point."""
        flat = np.array(points, np.float64, order="C").reshape(-1, self.size)
        total, gradient, priors = np.empty(len(flat)), np.empty_like(flat), np.empty_like(flat)
        for start, stop in slices(len(flat), first=4):
            part = slice(start, stop)
            _evaluate(
                self.address, self.table, flat[part], total[part], gradient[part], priors[part]
            )
        shape = np.shape(points)
        return total.reshape(shape[:-1]), gradient.reshape(shape), priors.reshape(shape)


@compiled(nogil=True)
def _evaluate(
    address: int, table: Any, points: Floats, total: Floats, gradient: Floats, priors: Floats
) -> None:
    for i in range(len(points)):
        total[i] = call_density(
            address,
            points[i].ctypes.data,
            gradient[i].ctypes.data,
            priors[i].ctypes.data,
            table.ctypes.data,
        )


_loaded: dict[str, Any] = {}
_recipes: dict[str, tuple[Structure, Values, Mapping[str, Sequence]]] = {}
_lock = Lock()


@cache
def _versions() -> tuple[str, ...]:
    return version("pymc"), version("pytensor")


def _load(structure: Structure, arrays: Values, coords: Mapping[str, Sequence]) -> Any:
    kinds = [(name, array.dtype.name, array.ndim) for name, array in arrays.items()]
    identity = ascii((structure, kinds, _versions(), fingerprint(structure.module)))
    key = hashlib.sha256(identity.encode()).hexdigest()[:32]

    def density(point: int, gradient: int, priors: int, table: int) -> float:
        size = numba.carray(pointer(table), 1, np.intp)[0]
        try:
            total, slope, terms = _graph(key, numba.carray(pointer(point), size, np.float64), table)
        except Exception:  # A C callback would swallow it, and return 0.
            return np.nan
        slope_out = numba.carray(pointer(gradient), size, np.float64)
        terms_out = numba.carray(pointer(priors), size, np.float64)
        for i in range(size):
            slope_out[i], terms_out[i] = slope[i], terms[i]
        return total.item()

    # A name of its own gives each structure its own cache file, so processes cannot mix them up.
    density.__qualname__ = f"density_{key}"
    with _lock:
        if key not in _loaded:
            _recipes[key] = structure, arrays, coords
            try:
                _loaded[key] = callback(DENSITY)(density)
            finally:
                del _recipes[key]
    return _loaded[key]


def _graph(key: str, point: Floats, table: int) -> Any:
    """Stands for the compiled graph. numba asks for its body only when its cache misses."""
    raise NotImplementedError


@overload(_graph, prefer_literal=True, strict=False)
def _compile(key: Any, point: Any, table: Any) -> Callable[..., Any]:
    from bayesot.sampling.graph import compile_density

    structure, arrays, coords = _recipes[key.literal_value]
    views = [
        f"carray(pointer(rows[{i}, 0]), "
        f"({''.join(f'rows[{i}, {1 + axis}], ' for axis in range(array.ndim))}), "
        f"np.{array.dtype.name})"
        for i, array in enumerate(arrays.values(), start=1)
    ]
    # numba cannot build an argument list of mixed types in a loop, so the call is spelled out.
    source = (
        "def call(key, point, table):\n"
        f"    rows = carray(pointer(table), ({len(arrays) + 1}, {_ROW}), np.intp)\n"
        f"    return graph(point, {', '.join(views)})"
    )
    scope = {"__name__": __name__, "np": np, "carray": numba.carray, "pointer": pointer}
    scope["graph"] = compile_density(structure, arrays, coords)
    exec(source, scope)
    return scope["call"]  # type: ignore[return-value]
