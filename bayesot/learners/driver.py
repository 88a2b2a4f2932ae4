"""Run any learner many times, and gather the runs in a Dataset."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from bayesot.errors import ConvergenceWarning, LimitError, ModelError, whole
from bayesot.learners.descriptions import EDCD, GLA, RVL, Learner, attributes, learner_of
from bayesot.learners.gradual import Gradual
from bayesot.learners.tokens import Source
from bayesot.tableaux import MAX_CELLS, Ints, Tableaux

if TYPE_CHECKING:
    from bayesot.learners.volume import Volume

_DIMS = {
    "value": ("trial", "constraint"),
    "errors": ("trial",),
    "converged": (),
    "drifting": (),
    "volume": ("trial",),
    "log_volume": ("trial",),
    "log_mass": ("trial",),
    "first_seen": ("candidate",),
}


def learn(
    learner: Learner,
    data: Tableaux,
    *,
    trials: int | None = None,
    runs: int | None = None,
    seed: int | None = None,
    thin: int | None = None,
    stream: ArrayLike | None = None,
) -> xr.Dataset:
    """Run a learner on tokens drawn from the data.

    Parameters
    ----------
    learner : GLA, SGA, EDCD or RVL
    data : Tableaux
        Counts or proportions.
    trials : int, default 400,000
        The number of tokens in each run.
    runs : int, default 10
    seed : int, optional
        Under one seed, every learner sees the tokens that `bayesot.learners.stream` returns.
    thin : int, optional
        Keep the state after every `thin` trials. By default a run of up to 1,000 trials is kept
        whole, and a longer one at about 400 trials that lie closest together at the start.
    stream : array of int (trial,) or (run, trial), optional
        The tokens to learn from, in order, as positions of candidates in `data`.

    Returns
    -------
    xarray.Dataset
        ``value`` (run, trial, constraint) and the cumulative ``errors`` (run, trial), from trial
        0 to the last; ``converged`` and ``drifting`` (run); and the data, the learner and the
        seed. RVL adds the ``volume``, ``log_volume`` and log prior probability ``log_mass`` of
        the remaining rankings (run, trial), and the trial at which it met each candidate,
        ``first_seen`` (run, candidate).

    Warns
    -----
    ConvergenceWarning
        If values drift without bound.
    """
    source = Source.of(data, trials, runs, seed, stream)
    marks = _marks(source, None if thin is None else whole(thin, "thin"))
    student = engine(learner, data)
    results: dict[str, np.ndarray] = {}
    for run in range(source.runs):
        for name, result in student.run(source, run, marks).items():
            if not run:
                results[name] = np.empty((source.runs, *np.shape(result)), np.array(result).dtype)
            results[name][run] = result
    if isinstance(student, Gradual) and student.drift_together(results.pop("travel")):
        results["converged"][:], results["drifting"][:] = False, True
    variables = {name: (("run", *_DIMS[name]), result) for name, result in results.items()}
    if source.given is not None:
        variables["stream"] = (("run", "token"), np.array(list(source.given.values())))
    if drifting := results["drifting"].sum():
        warnings.warn(_drift(learner, drifting, source.runs), ConvergenceWarning, stacklevel=2)
    dataset = data.to_xarray().assign_coords(run=np.arange(source.runs), trial=marks)
    settings = {"trials": source.trials, "seed": source.seed, "thin": int(thin or 0)}
    return dataset.assign(variables).assign_attrs(attributes(learner) | settings)


def relearn(run: xr.Dataset, data: Tableaux) -> xr.Dataset:
    """Run the same learner on other data, with the same trials, runs, seed and thinning.

    The tokens are drawn from `data`, even if the first run was given its stream.
    """
    return learn(
        learner_of(run),
        data,
        trials=run.attrs["trials"],
        runs=run["run"].size,
        seed=int(run.attrs["seed"]),
        thin=run.attrs["thin"] or None,
    )


def engine(learner: Learner, data: Tableaux) -> Gradual | Volume:
    """Lay out a learner for some tableaux."""
    if isinstance(learner, GLA | EDCD):
        return Gradual(learner, data)
    if isinstance(learner, RVL):
        from bayesot.learners.volume import Volume

        return Volume(learner, data)
    raise ModelError(f"A learner is GLA(), SGA(), EDCD() or RVL(), not {learner!r}.")


def _marks(source: Source, thin: int | None) -> Ints:
    """Return the trials after which the state is kept."""
    trials = source.trials
    points = trials // thin if thin else trials if trials <= 1000 else 400
    if source.runs * points * len(source.data.constraints) > MAX_CELLS:
        raise LimitError(
            f"The runs would hold more than {MAX_CELLS:,} values. Raise `thin`, or lower `runs`."
        )
    if thin or trials <= 1000:
        return np.append(np.arange(0, trials, thin or 1), trials)
    spread = np.append(np.linspace(0, trials, 201), np.geomspace(1, trials, 200))
    return np.unique(spread.round().astype(np.int64))


def _drift(learner: Learner, drifting: int, runs: int) -> str:
    advice = (
        "No ranking fits the data; the GLA can learn variation."
        if isinstance(learner, EDCD)
        else "They depend on the number of trials, so do not report them as estimates. If one "
        "ranking fits the data, Magri's update finds it; SGA on MaxEnt does not drift."
    )
    return (
        f"{type(learner).__name__} did not converge in {drifting} of {runs} runs: the values drift "
        f"without bound while the errors go on. {advice}"
    )
