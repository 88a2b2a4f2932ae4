"""Long compiled loops, cut up so that Ctrl-C is heard."""

from collections.abc import Iterator
from time import perf_counter


def slices(n: int, first: int = 64) -> Iterator[tuple[int, int]]:
    """Yield ranges that cover 0 to `n`, each sized by how long the one before took."""
    start, step = 0, first
    while start < n:
        began = perf_counter()
        yield start, min(n, start + step)
        start += step
        step = next_step(step, began)


def next_step(done: int, began: float) -> int:
    """Return how many items take about 30 ms, if `done` took the time since `began`."""
    return max(1, int(done * min(8, 0.03 / (perf_counter() - began + 1e-9))))
