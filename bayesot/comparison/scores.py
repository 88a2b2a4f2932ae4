"""Set models and learners side by side, on one scale."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd

from bayesot.comparison.entries import Entry, enter_fitted
from bayesot.comparison.validation import REFITS, Score, standard_error, validate
from bayesot.errors import ConvergenceWarning, ModelError
from bayesot.tableaux import Tableaux


def compare(
    models: Mapping[str, Any],
    *,
    leave_out: str = "token",
    folds: int | None = None,
    refits: int = REFITS,
    seed: int = 0,
    executor: Executor | None = None,
) -> pd.DataFrame:
    """Rank models and learners by how well they predict tokens that they have not seen.

    Parameters
    ----------
    models : mapping of str to (model, fit) or run
        All of the same observations. Their constraints may differ.
    leave_out, folds, refits, seed, executor
        See `loo`. All models get the same folds.

    Returns
    -------
    DataFrame
        One row for each model, best first: ``elpd`` and its ``se``; ``elpd_diff`` from the best
        and its paired ``diff_se``; the unit ``left_out``; the ``method``; whether the score is
        ``reliable``; and a ``note``. A model that gives a token probability 0 scores minus
        infinity, with an infinite standard error.
    """
    entries = enter_all(models, leave_out)
    return tabulate(
        {n: validate(e, leave_out, folds, refits, seed, executor) for n, e in entries.items()}
    )


def enter_all(models: Mapping[str, Any], leave_out: str = "token") -> dict[str, Entry]:
    """Wrap the models, and refuse them unless they explain the same observations."""
    if not isinstance(models, Mapping) or not models:
        raise ModelError('Give the models by name, such as {"maxent": (model, fit), "gla": run}.')
    entries = {name: enter_fitted(model) for name, model in models.items()}
    (first, expected), *others = (
        (name, observations(entry.data, leave_out)) for name, entry in entries.items()
    )
    for name, found in others:
        if found != expected:
            raise ModelError(
                f"{first!r} and {name!r} were fitted to different data, so their scores cannot be "
                "compared. They need the same inputs, outputs and counts, in the same order."
            )
    return entries


def observations(data: Tableaux, unit: str = "token") -> list[tuple[Any, ...]]:
    """Return what was observed, without the constraints, parses and losers of any analysis."""
    levels, level = data.factor("input" if unit == "token" else unit)
    rows = np.flatnonzero(data.counts)
    return [
        (data.inputs[tableau], levels[level[tableau]], data.candidates[row], data.counts[row])
        for row, tableau in zip(rows.tolist(), data.tableau[rows].tolist(), strict=True)
    ]


def tabulate(scores: Mapping[str, Score]) -> pd.DataFrame:
    """Return the table of `compare`, and warn of the scores that are unreliable."""
    ranked = sorted(scores.items(), key=lambda item: -item[1].elpd)
    best, copies = ranked[0][1].units()
    rows = {}
    for name, score in ranked:
        possible = np.isfinite(score.elpd)
        gap = score.units()[0] - (best if possible else 0)
        rows[name] = {
            "elpd": score.elpd,
            "se": score.se,
            "elpd_diff": gap @ copies,
            "diff_se": standard_error(gap, copies),
            "left_out": score.left_out,
            "method": score.method,
            "reliable": score.reliable,
            "note": score.note,
        }
        if score.doubts:
            message = f"The score of {name!r} is unreliable: {'; '.join(score.doubts)}."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
