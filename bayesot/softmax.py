"""The softmax over each tableau, and other sums in log space."""

import numpy as np

from bayesot.errors import ModelError
from bayesot.tableaux import Floats, Ints


def log_softmax(harmony: Floats, offsets: Ints, temperature: float | Floats = 1.0) -> Floats:
    """Return each candidate's log probability. Candidates lie along the last axis."""
    if not np.all(np.greater(temperature, 0)):
        raise ModelError("The temperature must be above 0. Try 1e-9 for a categorical grammar.")
    starts, sizes = offsets[:-1], np.diff(offsets)
    # Shifting before dividing keeps the best candidate at exactly 0, however low the temperature.
    shifted = harmony - np.repeat(np.maximum.reduceat(harmony, starts, axis=-1), sizes, axis=-1)
    shifted = shifted / temperature
    normaliser = np.log(np.add.reduceat(np.exp(shifted), starts, axis=-1))
    shifted -= np.repeat(normaliser, sizes, axis=-1)
    return shifted


def log_form_probabilities(log_p: Floats, forms: Ints) -> Floats:
    """Sum the parses of each overt form. Every row gets the log probability of its form."""
    _, form, sizes = np.unique(forms, return_inverse=True, return_counts=True)
    if len(sizes) == len(forms):
        return log_p
    by_form = log_p[..., np.argsort(form, kind="stable")]
    return np.logaddexp.reduceat(by_form, np.cumsum(sizes) - sizes, axis=-1)[..., form]


def log_mean(log_values: Floats) -> Floats:
    """Return the log of the mean over the first axis."""
    top = np.nan_to_num(log_values.max(axis=0), neginf=0)
    with np.errstate(divide="ignore"):
        return top + np.log(np.exp(log_values - top).mean(axis=0))
