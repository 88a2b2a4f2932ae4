"""The MaxEnt model: its priors, its parameters and its predictions."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from bayesot.errors import DataWarning, LimitError, ModelError, locate
from bayesot.maxent.pooling import Factor, deviations, shifted
from bayesot.priors.weights import Bias, Biased, Fixed, HalfNormal, Normal, Prior, as_prior
from bayesot.sampling.grammar import Grammar
from bayesot.sampling.parameters import Layout, Parameter, Values
from bayesot.sampling.prediction import Mode
from bayesot.softmax import log_softmax
from bayesot.tableaux import Distinct, Floats, Ints, Tableaux, factorize

_RUN = 1024  # Candidates whose harmonies fit in the first-level cache.
_STARTS = 48
_COLDEST = 1e-100  # A mode may put the temperature on its bound.
MAX_VIOLATION = 1e9
_RESERVED = ("chain", "draw", "constraint", "candidate", "counts", "weight", "temperature")


@dataclass(frozen=True, repr=False)
class MaxEnt(Grammar):
    """A MaxEnt grammar with priors on its weights: P(candidate) ∝ exp(harmony / temperature).

    Parameters
    ----------
    data : Tableaux
    prior : Prior
        The prior of every weight that `priors` and `bias` do not name.
    priors : mapping of str to Prior
        Priors by constraint name.
    bias : Bias, optional
        Preferred weights by name, with a strength that may be estimated.
    temperature : float or Prior
        It can be estimated only when every weight is `Fixed`.
    by : str, sequence of str, or mapping of str to constraint names
        Groups of the data (or ``"input"``) over which weights vary. Several are crossed. A mapping
        names the constraints that vary with each; by default all do that are not `Fixed`.
    spread : Prior
        The prior of each weight's standard deviation between the levels of a group.

    Notes
    -----
    `predict`, `log_predict`, `log_likelihood` and `rates` take these options:

    temperature : float
        Replaces the model's.
    group : {"known", "new", "population"}
        With "known", a level that the model has seen uses its own weights and any other is drawn
        from the population. "new" draws them all, and "population" uses the population's weights.
    seed : int
        Seeds the weights of new levels.
    """

    prior: Prior = HalfNormal(10)  # noqa: RUF009 (frozen)
    _: KW_ONLY
    priors: Mapping[str, Prior] = field(default_factory=dict)
    bias: Bias | None = None
    temperature: float | Prior = 1.0
    by: str | Sequence[str] | Mapping[str, Sequence[str] | None] | None = None
    spread: Prior = HalfNormal(2)  # noqa: RUF009 (frozen)

    _main = "weight"
    _graph = "bayesot.maxent.graph"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "priors", dict(self.priors or {}))
        by = [self.by] if isinstance(self.by, str) else self.by or ()
        by = by if isinstance(by, Mapping) else dict.fromkeys(by)
        by = {f: (v,) if isinstance(v, str) else v and tuple(v) for f, v in by.items()}
        object.__setattr__(self, "by", by)
        for prior in (self.prior, self.spread, *self.priors.values()):
            if not isinstance(prior, Prior):
                raise ModelError(
                    f"{prior!r} is not a prior on a weight. Use one such as priors.HalfNormal(10) "
                    "or priors.Fixed(2). A priors.Bias goes in bias=."
                )
        biased = self.bias.means if self.bias else {}
        locate([*self.priors, *biased], self.data.constraints)
        if both := biased.keys() & self.priors.keys():
            raise ModelError(f"{min(both)!r} is named in both priors and bias. Choose one.")
        as_prior(self.spread, "spread", positive=True)
        temperature = as_prior(self.temperature, "temperature", positive=True)
        if not isinstance(temperature, Fixed) and self._estimated:
            raise ModelError(
                "The temperature and the weights cannot both be free: doubling them all changes no "
                "probability, so the data cannot tell them apart. Fix the temperature, or give "
                "every weight a priors.Fixed value."
            )
        self._factors  # noqa: B018 (checks the names now)

    @cached_property
    def _weight_priors(self) -> dict[str, Prior]:
        biased = {name: Biased(mean) for name, mean in self.bias.means.items()} if self.bias else {}
        return dict.fromkeys(self.data.constraints, self.prior) | biased | dict(self.priors)

    @property
    def _estimated(self) -> tuple[str, ...]:
        return tuple(c for c, prior in self._weight_priors.items() if not isinstance(prior, Fixed))

    @property
    def _signed(self) -> Floats:
        return np.array([prior.support[0] < 0 for prior in self._weight_priors.values()], float)

    @cached_property
    def _factors(self) -> list[Factor]:
        assert isinstance(self.by, Mapping)
        factors = []
        for name, varying in self.by.items():
            levels, _ = self.data.factor(name)
            if name in _RESERVED or "/" in name:
                raise ModelError(f"A fit cannot have a dimension named {name!r}. Rename the group.")
            chosen = sorted(
                set(locate(self._estimated if varying is None else varying, self.data.constraints))
            )
            if not chosen:
                raise ModelError(
                    f"No weight varies by {name!r}. Name some: by={{{name!r}: [...]}}."
                )
            factor = Factor(name, levels, tuple(self.data.constraints[j] for j in chosen))
            for constraint in factor.varying:
                if isinstance(prior := self._weight_priors[constraint], Fixed) and not prior.value:
                    raise ModelError(
                        f"{constraint!r} is fixed at 0, so it cannot vary by {name!r} without "
                        "going below 0. Give it a prior, such as a signed Normal."
                    )
            factors.append(factor)
        return factors

    def __repr__(self) -> str:
        rows = [(f"weight[{name}]", prior) for name, prior in self._weight_priors.items()]
        rows += [(p.name, p.priors[0]) for p in self._parameters() if not p.dims]
        rows += [(f"{f.name}_spread[{', '.join(f.varying)}]", self.spread) for f in self._factors]
        lines = []
        for name, prior in rows:
            biased = isinstance(prior, Biased)
            text = (
                f"Normal(mu=bias_strength * {prior.arguments[0]}, sd=bias_sd)" if biased else prior
            )
            lines.append(f"  {name} ~ {text}")
        return "\n".join([f"MaxEnt on {self.data!r}", *lines])

    def _parameters(self) -> list[Parameter]:
        scalars = {"temperature": self.temperature}
        if self.bias:
            scalars |= {"bias_strength": self.bias.strength, "bias_sd": self.bias.sd}
        parameters = [Parameter(name, (as_prior(value, name),)) for name, value in scalars.items()]
        parameters.append(Parameter("weight", tuple(self._weight_priors.values()), ("constraint",)))
        for f in self._factors:
            varying, standard = f"{f.name}_constraint", (Normal(0, 1, signed=True),)
            parameters += [
                Parameter(f"{f.name}_spread", (self.spread,) * len(f.varying), (varying,)),
                Parameter(
                    f"{f.name}_z", standard * len(f.levels) * len(f.varying), (f.name, varying)
                ),
            ]
        return parameters

    def _coords(self) -> dict[str, Sequence]:
        coords = super()._coords()
        for f in self._factors:
            coords |= {f.name: f.levels, f"{f.name}_constraint": f.varying}
        return coords

    def _options(self) -> tuple[str, ...]:
        return tuple(f.name for f in self._factors)

    def _distinct(self, data: Tableaux) -> Distinct:
        return data.distinct([f for f in self._options() if f == "input" or f in data.groups])

    def _cells(self, data: Tableaux) -> tuple[list[tuple[str | None, ...]], Ints]:
        """Return the combinations of levels that occur, and the one of each tableau."""
        groups: dict[str, Any] = {"input": data.inputs, **data.groups}
        absent = (None,) * data.n_tableaux
        labels = [groups.get(name, absent) for name in self._options()]
        return factorize(zip(*labels, strict=True) if labels else [()] * data.n_tableaux)

    def _order(self, data: Tableaux) -> Ints:
        order = super()._order(data)
        return order[np.argsort(self._cells(data)[1][order], kind="stable")]

    def _arrays(self, data: Tableaux) -> Values:
        if data.violations.max() > MAX_VIOLATION:
            raise LimitError(f"MaxEnt fits violations of up to {MAX_VIOLATION:g}. Scale them down.")
        cells, cell = self._cells(data)
        cell = cell[data.tableau]
        changes = np.flatnonzero(np.diff(cell, prepend=-1, append=-1))
        runs = np.union1d(changes, np.arange(0, data.n_candidates, _RUN))
        arrays: Values = {
            "violations": np.ascontiguousarray(data.violations.T, self._storage),
            "runs": runs,
            "cell": cell[runs[:-1]],
        }
        for i, f in enumerate(self._factors):
            arrays[f"{f.name}_level"] = np.array(locate([str(c[i]) for c in cells], f.levels))
            arrays[f"{f.name}_column"], arrays[f"{f.name}_mask"] = f.selector(data.constraints)
            arrays["signed"] = self._signed
        return arrays

    @cached_property
    def _storage(self) -> type:
        violations = self.data.violations
        fits = violations.max() < 256 and (violations.astype(np.uint8) == violations).all()
        return np.uint8 if fits else np.float64

    def _starts(self, layout: Layout, rng: np.random.Generator) -> Floats:
        values = layout.unpack(super()._starts(layout, rng))
        # Far out, where a vague prior would start, the likelihood is flat or a mere slope.
        reach = 5 / self.data.violations.max(axis=0).clip(min=1)
        values["weight"] = values["weight"].clip(-reach, reach)
        values["temperature"] = values["temperature"].clip(max=1)
        start = layout.pack(values)
        if self.data.parses is None:
            return start
        # Summing over parses makes the likelihood a difference of concave functions.
        size = np.where(start == 0, 1, start) * 2.0 ** rng.uniform(-2, 3, (_STARTS, 1))
        others = size * rng.exponential(size=size.shape)
        others *= np.where(layout.lower < 0, rng.choice([-1, 1], size.shape), 1)
        return np.vstack([start, np.where(others < layout.upper, others, start)])

    def _derived(self, values: Values) -> dict[str, tuple[tuple[str, ...], Floats]]:
        derived = {}
        for f in self._factors:
            shift = deviations(values, f.name, *f.selector(self.data.constraints))
            weights = shifted(values["weight"][..., None, :], shift, self._signed)
            derived[f"{f.name}_weight"] = ((f.name, "constraint"), weights)
        return derived  # type: ignore[return-value]

    def _log_probabilities(  # type: ignore[override]
        self,
        values: Values,
        data: Tableaux,
        *,
        temperature: float | None = None,
        group: Literal["known", "new", "population"] = "known",
        seed: int = 0,
    ) -> Floats:
        locate([group], ("known", "new", "population"), "value of group")
        weight = values["weight"]
        if not self._factors or group == "population":
            harmony = -weight @ data.violations.T
        else:
            harmony = np.empty((len(weight), data.n_candidates))
            cells, cell = self._cells(data)
            for i, labels in enumerate(cells):
                pairs = zip(self._factors, labels, strict=True)
                shift = sum(self._shift(values, f, label, group, seed) for f, label in pairs)
                rows = np.flatnonzero(cell[data.tableau] == i)
                harmony[:, rows] = -shifted(weight, shift, self._signed) @ data.violations[rows].T
        heat = values["temperature"][:, None].clip(_COLDEST) if temperature is None else temperature
        if np.isnan(harmony[:, 0]).any() or (temperature is None and np.isnan(heat).any()):
            raise ModelError(
                "This model has parameters besides its weights. Give a fit, or settle them with "
                "temperature= or group='population'."
            )
        return log_softmax(harmony, data.offsets, heat)

    def _shift(self, values: Values, f: Factor, label: str | None, group: str, seed: int) -> Floats:
        """Return one level's deviation from the population, (draw, constraint)."""
        spread, z = values[f"{f.name}_spread"], values[f"{f.name}_z"]
        if group == "known" and label in f.levels:
            z = z[:, f.levels.index(label)]
        else:
            # Seeding by name gives a new speaker the same weights in all of their tableaux.
            name = hashlib.sha256(ascii((f.name, label)).encode()).digest()
            z = np.random.default_rng([seed, *name]).standard_normal(spread.shape)
        level = {f"{f.name}_spread": spread, f"{f.name}_z": z[:, None]}
        return deviations(level, f.name, *f.selector(self.data.constraints))[:, 0]

    def _mode(self) -> Mode:
        if self._factors or (self.bias and not isinstance(as_prior(self.bias.sd, ""), Fixed)):
            raise ModelError(
                "A model that learns a spread has no meaningful mode: its density grows without "
                "bound as the spread shrinks. Use fit()."
            )
        return super()._mode()

    def max_likelihood(self) -> Mode:
        """Return the weights that maximise the likelihood, as maxent.ot does without a bias.

        `Fixed` weights stay fixed, and only signed ones may go below 0. Where the data leave
        weights infinite or unidentified, a `DataWarning` says so: the log-likelihood is still
        right, but those weights mean nothing.
        """

        def flat(prior: Prior, marks: float = 1) -> Prior:
            sd = 1e5 / min(marks or 1, 1)
            return prior if isinstance(prior, Fixed) else Normal(0, sd, prior.support[0] < 0)

        marks = self.data.distinct().data.violations.max(axis=0)
        priors = dict(
            zip(self.data.constraints, map(flat, self._weight_priors.values(), marks), strict=True)
        )
        heat = flat(as_prior(self.temperature, "temperature"))
        mode = replace(self, priors=priors, bias=None, temperature=heat)._mode()
        if self._estimated and (loose := self.data.with_constraints(self._estimated).check().loose):
            message = f"Not every weight has one finite maximum likelihood. {loose[0].sentence}"
            warnings.warn(message, DataWarning, stacklevel=2)
        if not isinstance(heat, Fixed):
            found, counts = mode.parameters["temperature"].item(), self.data.counts
            for factor, limit in ((0.5, "falls to 0"), (2, "grows without limit")):
                terms = self.log_likelihood(mode, temperature=factor * max(found, _COLDEST))
                if terms.values @ counts[counts > 0] > mode.log_likelihood - 1e-9:
                    message = f"The likelihood is highest as the temperature {limit}."
                    warnings.warn(message, DataWarning, stacklevel=2)
                    break
        return mode
