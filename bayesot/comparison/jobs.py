"""Run independent fits here or on an executor, with the same result."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from bayesot.errors import ConvergenceWarning, ModelError, whole


def generator(seed: int | None) -> np.random.Generator:
    """Return the random numbers of a user's seed."""
    return np.random.default_rng(None if seed is None else whole(seed, "The seed", 0))


@contextmanager
def quietly() -> Iterator[None]:
    """Hold back the warnings of refits, whose caller reads their diagnostics and warns once."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def spread[R](
    job: Callable[..., R],
    shared: Any,
    tasks: Sequence[Any],
    rng: np.random.Generator,
    executor: Executor | None,
) -> list[R]:
    """Return ``job(shared, task, seed)`` for each task, in order.

    The seeds are drawn here, so that no result depends on where or when its job runs.
    """
    if executor is not None and not isinstance(executor, Executor):
        raise ModelError(
            "executor must be a concurrent.futures.Executor. For Dask, give client.get_executor()."
        )
    seeds = rng.integers(2**62, size=len(tasks)).tolist()
    with quietly():
        return list((executor.map if executor else map)(partial(job, shared), tasks, seeds))
