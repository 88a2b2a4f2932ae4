"""Counts and lists of names, as they stand in a message."""

from collections.abc import Iterable


def plural(number: float, noun: str) -> str:
    """Count a regular noun."""
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def listing(names: Iterable[str], limit: int = 6, quote: str = '"') -> str:
    """Join distinct names as prose, cutting a long list short."""
    distinct = list(dict.fromkeys(names))
    shown = [f"{quote}{name}{quote}" for name in distinct[: limit + 1]]
    if len(distinct) > limit + 1:
        shown[limit] = f"{len(distinct) - limit:,} others"
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def listed(names: Iterable[object]) -> str:
    """Join names as Python writes them, so that an error shows any stray space or tab."""
    return listing(map(repr, names), 8, "")
