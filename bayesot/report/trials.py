"""Tableaux as a reader thinks of them: one for each input."""

from dataclasses import replace

import numpy as np

from bayesot.tableaux import Tableaux, factorize


def merge_trials(data: Tableaux) -> Tableaux:
    """Add up the tableaux that differ only in their counts and groups.

    Unlike `Tableaux.distinct`, this keeps every label and violation as it was written.
    """
    spans = map(slice, data.offsets[:-1].tolist(), data.offsets[1:].tolist())
    _, merged = factorize(
        (given, data.candidates[rows], (data.parses or ())[rows], data.violations[rows].tobytes())
        for given, rows in zip(data.inputs, spans, strict=True)
    )
    kept = data.take(np.unique(merged, return_index=True)[1])
    row = (kept.offsets[merged] - data.offsets[:-1])[data.tableau] + np.arange(data.n_candidates)
    return replace(kept, counts=np.bincount(row, data.counts), groups={})
