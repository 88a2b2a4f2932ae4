"""Why no ranking fits."""

import numpy as np

from bayesot.errors import ModelError
from bayesot.ranking import ercs
from bayesot.tableaux import Tableaux

_NAMED = 5


class InconsistentError(ModelError):
    """No ranking fits the data.

    Attributes
    ----------
    conflict : tuple of (winner, loser)
        Rows of candidates whose demands cannot all be met, with none to spare.
    bounded : tuple of int
        Rows of the observed candidates that win under no ranking.
    """

    conflict: tuple[tuple[int, int], ...] = ()
    bounded: tuple[int, ...] = ()


def explain(data: Tableaux, fixed: ercs.ERCs) -> InconsistentError:
    """Return the error for data that, with the a priori rankings `fixed`, no ranking fits."""
    rows, winner, loser = ercs.extract(data)
    chosen = ercs.conflict(rows) or ercs.conflict(np.concatenate([rows, fixed]))
    lines = ["No ranking fits the data. These demands cannot all be met:"]
    for i in chosen:
        if i < len(rows):
            what = f"{data.describe(winner[i])} over {data.candidates[loser[i]]!r}"
            lines.append(f"  {what}: {ercs.describe(rows[i], data.constraints)}")
        else:
            lines.append(f"  A priori: {ercs.describe(fixed[i - len(rows)], data.constraints)}")
    bounded = np.flatnonzero(ercs.bounded(data) & (data.counts > 0)).tolist()
    if bounded:
        lines.append("Observed but harmonically bounded, so that no ranking makes them win:")
        for row in bounded[:_NAMED]:
            rivals = [repr(data.candidates[rival]) for rival in ercs.bounding(data, row)]
            by = " and ".join(rivals) + " together" * (len(rivals) > 1)
            lines.append(f"  {data.describe(row)}, by {by}")
        if len(bounded) > _NAMED:
            lines.append(f"  and {len(bounded) - _NAMED:,} more")
    lines.append(
        "If some tokens are errors, allow for them with slip=0.05 or slip='estimate' (--slip). "
        "If the variation is real, fit a stochastic grammar: MaxEnt or StochasticOT (bayesot fit)."
    )
    error = InconsistentError("\n".join(lines))
    error.conflict = tuple((int(winner[i]), int(loser[i])) for i in chosen if i < len(rows))
    error.bounded = tuple(bounded)
    return error
