"""Immutable tableaux: the one place where data are validated."""

from __future__ import annotations

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bayesot.errors import DataError, DataWarning, LimitError, ModelError, locate
from bayesot.prose import listed, listing, plural

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from bayesot.checks import Findings

MAX_CANDIDATES = 1_000_000
MAX_CONSTRAINTS = 1_000
MAX_CELLS = 100_000_000

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def check_size(n_candidates: int, n_constraints: int) -> None:
    """Refuse a table that is past the stated limits."""
    for size, limit, what in (
        (n_candidates, MAX_CANDIDATES, "candidates"),
        (n_constraints, MAX_CONSTRAINTS, "constraints"),
        (n_candidates * n_constraints, MAX_CELLS, "cells (candidates times constraints)"),
    ):
        if size > limit:
            raise LimitError(f"The data have {size:,} {what}, and the limit is {limit:,}.")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tableaux:
    """Inputs, each with competing candidates, their violations and their observed counts.

    Candidates are flat and ragged: tableau ``t`` holds rows ``offsets[t]:offsets[t + 1]``. An
    input may head several tableaux, such as the trials of an experiment. Most users get their
    tableaux from `bayesot.read`, `bayesot.load`, `from_frame` or `from_functions`.

    Attributes
    ----------
    constraints : tuple of str
    inputs : tuple of str
        One for each tableau.
    offsets : array of int
    candidates : tuple of str
        The output form of each row.
    violations : array (candidate, constraint)
    counts : array (candidate,)
        Tokens or proportions. All zero where nothing was observed.
    parses : tuple of str, optional
        The hidden structure of each row. Rows of a tableau that share an output form are its
        parses, and the form's count stands on the first of them.
    groups : mapping of str to tuple of str
        Factors such as the speaker, with one label for each tableau.
    source : str
        Where the data came from.
    notes : tuple of str
        What a reader of results should know about the data.
    """

    constraints: tuple[str, ...]
    inputs: tuple[str, ...]
    offsets: Ints
    candidates: tuple[str, ...]
    violations: Floats
    counts: Floats
    parses: tuple[str, ...] | None = None
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: str = ""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_size(len(self.candidates), len(self.constraints))
        clean: dict[str, Any] = {
            name: _labels(getattr(self, name))
            for name in ("constraints", "inputs", "candidates", "notes")
        }
        clean["parses"] = None if self.parses is None else _labels(self.parses)
        clean["groups"] = {str(name): _labels(labels) for name, labels in self.groups.items()}
        clean["offsets"] = np.array(self.offsets, dtype=np.int64)
        for name in ("violations", "counts"):
            # Adding zero copies, and turns -0.0 into 0.0 so that equal data have equal bytes.
            clean[name] = np.asarray(getattr(self, name), dtype=np.float64, order="C") + 0.0
        for name, value in clean.items():
            object.__setattr__(self, name, _frozen(value))
        self._check_shapes()
        self._check_values()

    def _check_shapes(self) -> None:
        n, k = self.n_candidates, len(self.constraints)
        if not n or not k:
            raise DataError(f"The data have no {'constraints' if n else 'candidates'}.")
        if repeated := [name for name, m in Counter(self.constraints).items() if m > 1]:
            raise DataError(f"Two constraints are named {repeated[0]!r}. Rename one of them.")
        expected = {
            "violations": (self.violations.shape, (n, k)),
            "counts": (self.counts.shape, (n,)),
            "offsets": (self.offsets.shape, (self.n_tableaux + 1,)),
            "parses": (len(self.candidates if self.parses is None else self.parses), n),
            **{f"group {g!r}": (len(v), self.n_tableaux) for g, v in self.groups.items()},
        }
        for name, (got, want) in expected.items():
            if got != want:
                raise DataError(f"The size of {name} is {got}, where {want} is needed.")
        if self.offsets[0] != 0 or self.offsets[-1] != n or (self.sizes < 1).any():
            raise DataError("Every tableau needs a candidate, and every candidate a tableau.")

    def _check_values(self) -> None:
        for values, what in ((self.counts[:, None], "count"), (self.violations, "violation")):
            bad = ~np.isfinite(values) | (values < 0)
            if bad.any():
                row, column = map(int, np.unravel_index(bad.argmax(), bad.shape))
                of = f" of {self.constraints[column]!r}" if what == "violation" else ""
                raise DataError(
                    f"{self.describe(row)} has a {what}{of} of {values[row, column]:g}. "
                    f"A {what} must be a finite number, zero or more.",
                    row,
                )
        stray = np.flatnonzero((self.forms != np.arange(self.n_candidates)) & (self.counts > 0))
        if stray.size:
            row = int(stray[0])
            raise DataError(f"{self.describe(row)}: put the count on its first parse only.", row)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, *args: Any, **kwargs: Any) -> Tableaux:
        """Build tableaux from a data frame; see `bayesot.formats.frames.from_frame`."""
        from bayesot.formats.frames import from_frame

        return from_frame(frame, *args, **kwargs)

    @classmethod
    def from_functions(
        cls,
        inputs: Iterable[str],
        candidates: Callable[[str], Iterable[str]],
        constraints: Mapping[str, Callable[[str, str], float]],
        counts: Mapping[tuple[str, str], float] | None = None,
    ) -> Tableaux:
        """Build tableaux from a candidate function and constraint functions.

        Parameters
        ----------
        inputs : iterable of str
        candidates : callable
            Gives the outputs that compete for an input.
        constraints : mapping of str to callable
            Each gives the violations of ``(input, output)``.
        counts : mapping of (input, output) to float, optional
            Pairs left out were not observed.
        """
        inputs, counts = tuple(inputs), dict(counts or {})
        if len(set(inputs)) < len(inputs):
            raise DataError("An input is listed twice. List it once, with its total counts.")
        pairs: list[tuple[str, str]] = []
        offsets = [0]
        for given in inputs:
            outputs: dict[str, None] = {}
            for output in candidates(given):
                outputs[output] = None
                check_size(len(pairs) + len(outputs), len(constraints))
            pairs += [(given, output) for output in outputs]
            offsets.append(len(pairs))
        if unknown := counts.keys() - set(pairs):
            raise DataError(f"There is a count for {min(unknown)}, which is not a candidate.")
        return cls(
            constraints=tuple(constraints),
            inputs=inputs,
            offsets=np.array(offsets),
            candidates=tuple(output for _, output in pairs),
            violations=np.array([[rule(*pair) for rule in constraints.values()] for pair in pairs]),
            counts=np.array([counts.get(pair, 0) for pair in pairs]),
        )

    @property
    def n_tableaux(self) -> int:
        """The number of tableaux."""
        return len(self.inputs)

    @property
    def n_candidates(self) -> int:
        """The number of rows, over all tableaux."""
        return len(self.candidates)

    @property
    def n_tokens(self) -> float:
        """The sum of the counts: an int, unless they are proportions."""
        total = float(self.counts.sum())
        return total if self.proportions else int(total)

    @cached_property
    def proportions(self) -> bool:
        """Whether some counts are not whole numbers, so that the sample size is unknown."""
        return bool((self.counts != np.round(self.counts)).any())

    @cached_property
    def sizes(self) -> Ints:
        """The number of candidates in each tableau."""
        return _frozen(np.diff(self.offsets))

    @cached_property
    def totals(self) -> Floats:
        """The number of tokens in each tableau."""
        return _frozen(np.add.reduceat(self.counts, self.offsets[:-1]))

    @cached_property
    def tableau(self) -> Ints:
        """The tableau of each candidate."""
        return _frozen(np.repeat(np.arange(self.n_tableaux), self.sizes))

    @cached_property
    def forms(self) -> Ints:
        """For each row, the row that holds its form's count: itself, without hidden structure."""
        if self.parses is None:
            return _frozen(np.arange(self.n_candidates))
        first: dict[tuple[int, str], int] = {}
        keys = zip(self.tableau.tolist(), self.candidates, strict=True)
        return _frozen(np.array([first.setdefault(key, row) for row, key in enumerate(keys)]))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the labels and numbers, whatever file they came from."""
        labels = (self.constraints, self.inputs, self.candidates, self.parses)
        digest = hashlib.sha256(ascii((labels, sorted(self.groups.items()))).encode())
        for array in (self.offsets, self.violations, self.counts):
            digest.update(array.data)
        return digest.hexdigest()

    def describe(self, row: int) -> str:
        """Name a candidate in a message."""
        return f"Candidate {self.candidates[row]!r} of {self.inputs[self.tableau[row]]!r}"

    def factor(self, name: str) -> tuple[tuple[str, ...], Ints]:
        """Return the levels of a group, or of ``"input"``, and each tableau's level."""
        factors = {"input": self.inputs, **self.groups}
        locate([name], list(factors), "group")
        levels, codes = factorize(factors[name])
        return tuple(levels), codes

    def require_counts(self) -> None:
        """Raise unless the counts are tokens, which a posterior needs."""
        if self.proportions:
            raise DataError(
                "The data are proportions, and a posterior depends on how many tokens stand behind "
                "them. Give that number with data.rescale(per_input=N) or data.rescale(total=N); "
                "on the command line, with --tokens-per-input N or --tokens N."
            )

    def require_overt(self, user: str) -> None:
        """Raise if there is hidden structure, which `user` cannot take."""
        if self.parses is not None:
            raise ModelError(f"{user} cannot take data with hidden structure. MaxEnt can.")

    def with_counts(self, counts: ArrayLike) -> Tableaux:
        """Return the same tableaux with other counts."""
        return replace(self, counts=np.asarray(counts))

    def rescale(self, *, total: int | None = None, per_input: int | None = None) -> Tableaux:
        """Return the same rates as whole counts, rounded by largest remainder.

        A `DataWarning` names any observed form that rounds to 0.

        Parameters
        ----------
        total, per_input : int
            The number of tokens in all, or in each tableau that has observations. Give one.
        """
        tokens = per_input if total is None else total
        if tokens is None or None not in (total, per_input) or tokens < 1 or tokens % 1:
            raise ModelError("Give either total or per_input, as a positive whole number.")
        if not self.counts.any():
            raise DataError("The data have no observations to rescale.")
        block = self.tableau if total is None else np.zeros(self.n_candidates, np.int64)
        sums = np.bincount(block, self.counts)
        exact = self.counts * tokens / np.where(sums > 0, sums, 1)[block]
        counts = np.floor(exact)
        short = tokens * (sums > 0) - np.bincount(block, counts)
        order = np.lexsort((counts - exact, block))
        counts[order] += np.arange(len(block)) - np.searchsorted(block, block) < short[block]
        note = f"Rescaled to {tokens:,} tokens {'per input' if total is None else 'in all'}."
        if (lost := np.flatnonzero((counts == 0) & (self.counts > 0))).size:
            forms = (f"{self.inputs[self.tableau[i]]} → {self.candidates[i]}" for i in lost)
            note += (
                f" Some observed forms round to no tokens, and now count as never observed: "
                f"{listing(forms, 3)}. Assume more tokens to keep them."
            )
            warnings.warn(note, DataWarning, stacklevel=2)
        return replace(self, counts=counts, notes=(*self.notes, note))

    def with_constraints(self, names: Sequence[str]) -> Tableaux:
        """Return the tableaux with only the named constraints, in that order."""
        columns = locate(names, self.constraints)
        if columns == list(range(len(self.constraints))):
            return self
        kept = tuple(self.constraints[j] for j in columns)
        return replace(self, constraints=kept, violations=self.violations[:, columns])

    def align(self, new: Tableaux | None) -> Tableaux:
        """Return `new` tableaux with their constraints in our order, or by default our own."""
        new = self if new is None else checked(new, "A prediction")
        for names, others, where in (
            (self.constraints, new.constraints, "the grammar but not in the tableaux"),
            (new.constraints, self.constraints, "the tableaux but not in the grammar"),
        ):
            if odd := [name for name in names if name not in others]:
                raise ModelError(
                    f"Constraints are matched by name, and these are in {where}: {listed(odd)}."
                )
        return new.with_constraints(self.constraints)

    def take(self, tableaux: ArrayLike) -> Tableaux:
        """Return the tableaux at the given positions, or where a mask is true."""
        try:
            chosen = np.arange(self.n_tableaux)[np.atleast_1d(tableaux)]  # type: ignore[arg-type]
        except IndexError:
            raise ModelError(
                f"take needs positions below {self.n_tableaux:,}, or a true or false for each "
                "tableau, such as [name == 'pat' for name in data.inputs]."
            ) from None
        return self._gather(chosen, np.arange(self.n_candidates), self.violations)

    def _gather(self, chosen: Ints, order: Ints, violations: Floats) -> Tableaux:
        sizes = self.sizes[chosen]
        offsets = np.concatenate([[0], np.cumsum(sizes)])
        rows = order[np.repeat(self.offsets[chosen] - offsets[:-1], sizes) + np.arange(offsets[-1])]
        return replace(
            self,
            inputs=_pick(self.inputs, chosen),
            offsets=offsets,
            candidates=_pick(self.candidates, rows),
            violations=violations[rows],
            counts=self.counts[rows],
            parses=None if self.parses is None else _pick(self.parses, rows),
            groups={name: _pick(labels, chosen) for name, labels in self.groups.items()},
        )

    def distinct(self, by: Sequence[str] = ()) -> Distinct:
        """Pool the tableaux that no grammar can tell apart, keeping the groups in `by` apart.

        Only differences within a tableau matter, so each column's minimum is subtracted and the
        rows are sorted. A pooled tableau keeps the labels of its first member.
        """
        starts = self.offsets[:-1]
        reduced = self.violations - np.minimum.reduceat(self.violations, starts)[self.tableau]
        _, profile = factorize(reduced.view(f"V{reduced.strides[0]}").ravel().tolist())
        if self.parses is None:
            order = np.lexsort((profile, self.tableau))
            rows = profile[order]
        else:
            order = np.arange(self.n_candidates)
            rows = np.column_stack([profile, self.forms - starts[self.tableau]])
        raw, ends = rows.tobytes(), (self.offsets * rows.strides[0]).tolist()
        shapes = map(raw.__getitem__, map(slice, ends, ends[1:]))
        _, tableau = factorize(zip(shapes, *(self.factor(g)[1].tolist() for g in by), strict=True))
        pooled = self._gather(np.unique(tableau, return_index=True)[1], order, reduced)
        candidate = np.empty_like(order)
        candidate[order] = (pooled.offsets[tableau] - starts)[self.tableau] + np.arange(len(order))
        return Distinct(pooled.with_counts(np.bincount(candidate, self.counts)), tableau, candidate)

    def coords(self) -> dict[str, Any]:
        """Return the xarray coordinates of the ``candidate`` dimension."""
        columns = {"input": np.array(self.inputs, object)[self.tableau]}
        columns["output"] = np.array(self.candidates, object)
        if self.parses is not None:
            columns["parse"] = np.array(self.parses, object)
        labels = {name: ("candidate", values) for name, values in columns.items()}
        return {"candidate": np.arange(self.n_candidates), **labels}

    def to_xarray(self) -> xr.Dataset:
        """Return the data as a Dataset, which `from_xarray` reads back whole."""
        import xarray as xr

        variables: dict[str, Any] = {
            "violations": (("candidate", "constraint"), self.violations),
            "count": ("candidate", self.counts),
            "tableau": ("candidate", self.tableau),
        }
        coords = {**self.coords(), "constraint": list(self.constraints)}
        if self.groups:
            labels = np.array(list(self.groups.values()), object).T[self.tableau]
            variables["group"] = (("candidate", "factor"), labels)
            coords["factor"] = list(self.groups)
        return xr.Dataset(
            variables, coords, {"source": self.source, "notes": json.dumps(self.notes)}
        )

    @classmethod
    def from_xarray(cls, dataset: xr.Dataset) -> Tableaux:
        """Rebuild tableaux from the Dataset that `to_xarray` gave."""
        starts = np.flatnonzero(np.diff(dataset["tableau"].values, prepend=-1))
        factors = dataset["factor"].values if "factor" in dataset else ()
        return cls(
            constraints=tuple(dataset["constraint"].values),
            inputs=tuple(dataset["input"].values[starts]),
            offsets=np.append(starts, dataset.sizes["candidate"]),
            candidates=tuple(dataset["output"].values),
            violations=dataset["violations"].values,
            counts=dataset["count"].values,
            parses=tuple(dataset["parse"].values) if "parse" in dataset else None,
            groups={f: tuple(dataset["group"].values[starts, j]) for j, f in enumerate(factors)},
            source=dataset.attrs["source"],
            notes=json.loads(dataset.attrs["notes"]),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each candidate, as `from_frame` takes it."""
        from bayesot.formats.frames import to_frame

        return to_frame(self)

    def check(self) -> Findings:
        """Say what these data can and cannot show."""
        from bayesot.checks import check

        return check(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tableaux) and self.checksum == other.checksum

    def __hash__(self) -> int:
        return hash(self.checksum)

    def __reduce__(self) -> tuple[Any, ...]:
        # Going through the constructor keeps the arrays read-only, and cached values off the wire.
        return _rebuild, ({f.name: getattr(self, f.name) for f in fields(self)},)

    @property
    def extent(self) -> str:
        """The size of the data, in words."""
        observed = "proportions" if self.proportions else plural(self.n_tokens, "token")
        return (
            f"{self.n_tableaux:,} tableau{'x' * (self.n_tableaux > 1)}, "
            f"{plural(self.n_candidates, 'candidate')}, "
            f"{plural(len(self.constraints), 'constraint')}, {observed}"
        )

    def __repr__(self) -> str:
        return f"<Tableaux: {self.extent}>"

    def _repr_html_(self) -> str:
        from bayesot.formats import show

        return show(self)._repr_html_()


class Distinct(NamedTuple):
    """Pooled tableaux, and where each original tableau and candidate went."""

    data: Tableaux
    tableau: Ints
    candidate: Ints


def checked(data: object, user: str) -> Tableaux:
    """Return `data`, or say that `user` needs tableaux."""
    if not isinstance(data, Tableaux):
        raise ModelError(
            f"{user} needs Tableaux, not a {type(data).__name__}. Get them from bayesot.read, "
            "bayesot.load or Tableaux.from_frame."
        )
    return data


def factorize[T](keys: Iterable[T]) -> tuple[list[T], Ints]:
    """Return the distinct keys in order of appearance, and each key's position among them."""
    seen: dict[T, int] = {}
    codes = [seen.setdefault(key, len(seen)) for key in keys]
    return list(seen), np.array(codes, dtype=np.int64)


def _rebuild(state: dict[str, Any]) -> Tableaux:
    return Tableaux(**state)


def _labels(labels: Iterable[object]) -> tuple[str, ...]:
    given = tuple(labels)
    return given if set(map(type, given)) <= {str} else tuple(map(str, given))  # type: ignore[return-value]


def _pick(labels: tuple[str, ...], positions: Ints) -> tuple[str, ...]:
    return tuple(map(labels.__getitem__, positions.tolist()))


def _frozen[T](value: T) -> T:
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    return value
