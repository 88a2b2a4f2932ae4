"""What each learner is: an immutable description, which a run carries as JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesot.errors import ModelError, by_name, locate, number
from bayesot.priors import rankings
from bayesot.priors.rankings import Flat, Hierarchy, RankingPrior

if TYPE_CHECKING:
    import xarray as xr

GRAMMARS = ("stochastic-ot", "hg", "noisy-hg", "maxent")
UPDATES = ("symmetric", "sga", "magri")
SCHEDULE = (1.0, 0.1, 0.01, 0.001)
# Past this, a step of the default plasticity would be lost in rounding.
MAX_VALUE = 1e9


@dataclass(frozen=True)
class GLA:
    """The Gradual Learning Algorithm: after each error, move the values a little.

    Parameters
    ----------
    plasticity : float or list of float, optional
        The size of a step. A list is a schedule, whose stages share the trials equally. The
        default is 1, 0.1, 0.01, 0.001; under the ``"sga"`` update it is also divided by the size
        of each constraint's violations, which changes nothing for binary constraints.
    noise : float, optional
        The standard deviation of evaluation noise: 2 by default in Stochastic OT and Noisy HG.
        The other grammars have none.
    initial : float, mapping of str to float, or DataArray over ``constraint``, optional
        Starting values. A constraint that is not named starts at 100 in Stochastic OT, and at 0
        in a weighted grammar.
    grammar : {"stochastic-ot", "hg", "noisy-hg", "maxent"}
        All but the first are weighted, and their weights never fall below 0.
    update : {"symmetric", "sga", "magri"}, optional
        With d the learner's violations minus the token's, Boersma's symmetric rule steps by the
        sign of d and stochastic gradient ascent by d. Magri's rule demotes the undominated
        loser-preferrers and calibrates the promotion. The default is ``"symmetric"`` in
        Stochastic OT and ``"sga"`` in a weighted grammar.
    a_priori : list of hierarchies, optional
        Rankings that hold throughout, such as ``[("A", "B")]`` for A above B.
    gap : float, optional
        The least distance between constraints that are ranked a priori: by default 20 in
        Stochastic OT and 0 in a weighted grammar.
    """

    plasticity: float | Sequence[float] | None = None
    noise: float | None = None
    initial: float | Mapping[str, float] | None = None
    grammar: str = "stochastic-ot"
    update: str | None = None
    a_priori: Sequence[Hierarchy] = ()
    gap: float | None = None

    def __post_init__(self) -> None:
        locate([self.grammar], GRAMMARS, "grammar")
        noisy = self.grammar in ("stochastic-ot", "noisy-hg")
        noise = 2.0 * noisy if self.noise is None else self.noise
        clean: dict[str, Any] = {
            "noise": number(noise, "The noise", 0, MAX_VALUE),
            "update": self.update or ("sga" if self.weighted else "symmetric"),
            "a_priori": Flat(a_priori=self.a_priori).a_priori,
        }
        locate([clean["update"]], UPDATES, "update")
        if clean["noise"] and not noisy:
            raise ModelError(
                f"The grammar {self.grammar!r} has no evaluation noise. Leave the noise out, or "
                "choose 'noisy-hg'."
            )
        if self.gap is not None:
            clean["gap"] = number(self.gap, "The gap", 0, MAX_VALUE)
        if self.plasticity is not None:
            given = np.atleast_1d(np.array(self.plasticity, object))
            stages = tuple(number(stage, "A plasticity", 0, MAX_VALUE) for stage in given)
            if not stages or not all(stages):
                raise ModelError("The plasticity must be a number above 0, or a list of them.")
            clean["plasticity"] = stages if len(stages) > 1 else stages[0]
        low, what = (0, "An initial weight") if self.weighted else (-MAX_VALUE, "An initial value")
        if isinstance(self.initial, Real):
            clean["initial"] = number(self.initial, what, low, MAX_VALUE)
        elif self.initial is not None:
            named = by_name(self.initial, "Give the initial values by name, as in {'Faith': 0}.")
            clean["initial"] = {n: number(x, what, low, MAX_VALUE) for n, x in named.items()}
        for name, value in clean.items():
            object.__setattr__(self, name, value)

    @property
    def weighted(self) -> bool:
        """Whether the values are weights, and not ranking values."""
        return self.grammar != "stochastic-ot"


@dataclass(frozen=True)
class SGA(GLA):
    """Stochastic gradient ascent: the `GLA` on a MaxEnt grammar, with the same arguments."""

    grammar: str = "maxent"
    update: str | None = "sga"


@dataclass(frozen=True)
class EDCD:
    """Error-Driven Constraint Demotion (Tesar and Smolensky).

    All constraints start in one stratum. The learner speaks with a random ranking that respects
    its strata. After an error it demotes each loser-preferrer to just below the highest
    winner-preferrer. A constraint's value is 0 in the top stratum, -1 in the next, and so on.
    """


@dataclass(frozen=True)
class RVL:
    """Riggle's r-volume learner: say the candidate that the remaining rankings most favour.

    Every token removes the rankings that contradict it. A constraint's value is the expected
    number of constraints that it outranks.

    Parameters
    ----------
    prior : a prior on rankings, optional
        Flat by default.
    """

    prior: RankingPrior = field(default_factory=Flat)

    def __post_init__(self) -> None:
        if not isinstance(self.prior, RankingPrior):
            raise ModelError(f"RVL needs a prior on rankings, such as Flat(), not {self.prior!r}.")


type Learner = GLA | EDCD | RVL


def attributes(learner: Learner) -> dict[str, Any]:
    """Return the attributes from which `learner_of` rebuilds a learner."""
    settings = _fields(learner)
    if isinstance(learner, RVL):
        # A mapping becomes a list of pairs, since a JSON key cannot be a pair of constraints.
        prior = _fields(learner.prior)
        pairs = {n: list(prior.pop(n).items()) for n in list(prior) if isinstance(prior[n], dict)}
        settings = {"prior": type(learner.prior).__name__, "plain": prior, "mappings": pairs}
    return {
        "learner": type(learner).__name__,
        "settings": json.dumps(settings),
        "grammar": getattr(learner, "grammar", "ot"),
        "noise": getattr(learner, "noise", 0.0),
    }


def learner_of(run: xr.Dataset) -> Learner:
    """Return the learner that made a run."""
    if "settings" not in getattr(run, "attrs", ()):
        raise ModelError("This is not a learner's run. Give the Dataset that `learn` returned.")
    name, settings = run.attrs["learner"], json.loads(run.attrs["settings"])
    if name != "RVL":
        return {"GLA": GLA, "SGA": SGA, "EDCD": EDCD}[name](**settings)
    mappings = {
        argument: {tuple(key) if isinstance(key, list) else key: x for key, x in pairs}
        for argument, pairs in settings["mappings"].items()
    }
    return RVL(getattr(rankings, settings["prior"])(**settings["plain"], **mappings))


def _fields(description: Any) -> dict[str, Any]:
    return {f.name: getattr(description, f.name) for f in fields(description)}
