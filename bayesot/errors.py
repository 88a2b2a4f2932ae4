"""The errors and warnings that users see."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import Any

from bayesot.prose import listed


class BayesotError(ValueError):
    """Something the user can mend. The command line prints it without a traceback."""


class DataError(BayesotError):
    """The data are malformed or ambiguous.

    `row` is the index of the offending candidate, where there is one, so that a reader can name
    the line that it came from.
    """

    def __init__(self, message: str, row: int | None = None) -> None:
        super().__init__(message)
        self.row = row


class ModelError(BayesotError):
    """The model or an argument makes no sense, or does not suit the data."""


class LimitError(BayesotError):
    """The job is past a stated limit of size."""


class DataWarning(UserWarning):
    """The data were read under a convention that the user should know of."""


class ConvergenceWarning(UserWarning):
    """A sampler, optimiser or learner did not converge, or an estimate is unreliable."""


def locate(names: Iterable[str], known: Sequence[str], what: str = "constraint") -> list[int]:
    """Return the position of each name in `known`, or raise with the nearest known names."""
    position = {name: i for i, name in enumerate(known)}
    found = []
    for name in [names] if isinstance(names, str) else names:
        if name not in position:
            nearest = get_close_matches(str(name), list(position), cutoff=0)
            hint = f"Nearest: {', '.join(map(repr, nearest))}." if nearest else "There are none."
            raise ModelError(f"Unknown {what} {name!r}. {hint}")
        found.append(position[name])
    return found


def require_all(names: Collection[str], constraints: Sequence[str], what: str) -> None:
    """Raise unless every constraint is named, and nothing else."""
    locate(names, constraints)
    if missing := [name for name in constraints if name not in names]:
        raise ModelError(f"These constraints have no {what}: {listed(missing)}. Give each one.")


def whole(value: object, what: str, low: int = 1) -> int:
    """Return `value` as an int, or say why it is none."""
    if not isinstance(value, Real) or not low <= value < 2**63 or value % 1:  # type: ignore[operator]
        raise ModelError(f"{what} must be a whole number, {low} or more, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def number(value: object, what: str, low: float, high: float) -> float:
    """Return `value` as a float, or say why it is out of range."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ModelError(f"{what} must be a number from {low:g} to {high:g}, not {value!r}.")
    return float(value)


def by_name(values: Any, remedy: str) -> dict[str, float]:
    """Return the numbers in a mapping, a Series, a mode, or a DataArray over ``constraint``."""
    values = values if hasattr(values, "items") else getattr(values, "weights", values)
    if getattr(values, "dims", None) == ("constraint",):
        values = values.to_series()
    if not hasattr(values, "items") or hasattr(values, "data_vars"):
        raise ModelError(remedy)
    return dict(values.items())
