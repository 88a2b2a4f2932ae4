"""A number that knows whether it is exact."""

from typing import Self


class Estimate(float):
    """A number with its Monte Carlo standard error in `error`, which is 0 if it is `exact`."""

    error: float
    exact: bool

    def __new__(cls, value: float, error: float | None = None) -> Self:
        self = super().__new__(cls, value)
        self.error, self.exact = float(error or 0), error is None
        return self

    def __repr__(self) -> str:
        return repr(float(self)) if self.exact else self.rounded()

    def rounded(self) -> str:
        """Write six figures, or three decimals if that is more, and any error."""
        form = ".3f" if 1e3 <= abs(self) < 1e12 else ".6g"
        return f"{float(self):{form}}" + ("" if self.exact else f" ± {self.error:.2g}")
