"""Counting rankings, beside the recursion that a competent user writes in plain Python.

The random sets are made afresh, and grow until the baseline takes over half a second. Give a seed
as the argument to repeat a run. With BAYESOT_CORPUS set, the ERC files beside it are counted too.
"""

import math
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import bayesot as bo
from bayesot.ranking import ercs

TARGET = 20
SLOW, PATIENCE = 0.5, 12.0  # seconds
# ERCs for each constraint, and the most W's and L's in one.
SHAPES = {"pairs": (1.5, 1, 1), "two W": (1.6, 2, 1), "mixed": (2.0, 3, 3), "dense": (3.0, 3, 2)}

type Rows = list[tuple[int, int]]


def baseline(strings: list[str]) -> int:
    """Riggle's recursion on bit masks, with a memo and with splitting into components."""
    memo: dict[int, int] = {}
    deadline = time.process_time() + PATIENCE

    def mask(erc: str, letters: str) -> int:
        return sum(1 << j for j, letter in enumerate(erc) if letter in letters)

    def interleave(size: int, rows: Rows) -> int:
        total = 1
        while rows:
            part, members = rows[0][0], []
            while True:
                others = []
                for row in rows:
                    if row[0] & part:
                        part |= row[0]
                        members.append(row)
                    else:
                        others.append(row)
                grew, rows = len(others) < len(rows), others
                if not grew or not rows:
                    break
            n = part.bit_count()
            total *= math.comb(size, n) * (memo.get(part) or connected(part, members))
            size -= n
        return total * math.factorial(size)

    def connected(part: int, rows: Rows) -> int:
        if len(memo) % 1024 == 0 and time.process_time() > deadline:
            raise TimeoutError
        top, total, size = part, 0, part.bit_count() - 1
        for _, losses in rows:
            top &= ~losses
        while top:
            c = top & -top
            top ^= c
            total += interleave(size, [row for row in rows if not row[0] & c])
        memo[part] = total
        return total

    return interleave(len(strings[0]), [(mask(s, "WL"), mask(s, "L")) for s in strings if "L" in s])


def random_ercs(rng: np.random.Generator, k: int, shape: tuple[float, int, int]) -> list[str]:
    """Draw ERCs that a hidden ranking satisfies."""
    density, most_wins, most_losses = shape
    order, rows = rng.permutation(k), np.zeros((round(density * k), k), np.int8)
    for row in rows:
        wins, losses = rng.integers(1, most_wins + 1), rng.integers(1, most_losses + 1)
        places = rng.choice(k, wins + losses, replace=False)
        places = np.roll(places, -places.argmin())
        row[order[places[:wins]]], row[order[places[wins:]]] = 1, -1
    return ercs.spell(rows)


def timed(count: Callable[[list[str]], int], strings: list[str]) -> tuple[float, int | None]:
    """Return the processor time of a count, and the count unless the baseline gave up."""
    start = time.process_time()
    try:
        volume = count(strings)
    except TimeoutError:
        volume = None
    return time.process_time() - start, volume


def cases(seed: int) -> Iterator[tuple[str, list[str], float, int | None]]:
    """Yield each set of ERCs with the baseline's time and count."""
    if os.environ.get("BAYESOT_CORPUS"):
        for path in sorted((Path(os.environ["BAYESOT_CORPUS"]).parent / "ercs").glob("*.erc")):
            strings = path.read_text().split()
            yield path.stem, strings, *timed(baseline, strings)
    rng = np.random.default_rng(seed)
    for name, shape in SHAPES.items():
        for k in range(28, 200, 2):
            strings = random_ercs(rng, k, shape)
            seconds, volume = timed(baseline, strings)
            if seconds > SLOW:
                yield f"random, {name}", strings, seconds, volume
                break


def main() -> None:
    """Print the times and their ratios."""
    seed = int(sys.argv[1]) if sys.argv[1:] else int(np.random.default_rng().integers(10**6))
    for k in (3, 65):  # Load the compiled code.
        bo.r_volume(["WL".ljust(k, "e")])
    rows = {}
    for name, strings, seconds, volume in cases(seed):
        ours, count = min(timed(bo.r_volume, strings) for _ in range(3))
        if volume not in (None, count):
            raise SystemExit(f"{name}: the baseline counts {volume}, and bayesot {count}.")
        over = ">" * (volume is None)
        rows[name] = {
            "constraints": len(strings[0]),
            "ERCs": len(strings),
            "plain Python (s)": f"{over}{seconds:.2f}",
            "bayesot (s)": f"{ours:.4f}",
            "ratio": f"{over}{seconds / ours:.0f}",
        }
    print(pd.DataFrame(rows).T.to_string())
    print(f"\nTarget: a ratio of {TARGET}. Seed {seed}. '>' marks a baseline that was stopped.")


if __name__ == "__main__":
    main()
