"""A model's parameters, and their places in the flat vector that the sampler moves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesot.priors.weights import Fixed, Prior
from bayesot.tableaux import Floats

Values = dict[str, Any]
"""Arrays by name: NumPy arrays with leading draw dimensions, or PyTensor variables."""


@dataclass(frozen=True)
class Parameter:
    """A named array with one prior for each element. Only a vector may mix families."""

    name: str
    priors: tuple[Prior, ...]
    dims: tuple[str, ...] = ()


class Outline(NamedTuple):
    """All that the PyMC graph needs to know of a parameter. The numbers arrive as data."""

    name: str
    dims: tuple[str, ...]
    families: tuple[str, ...]

    def block(self, family: str) -> str:
        """Name the data that hold the priors of one family."""
        return self.name if len(self.families) == 1 else f"{self.name}_{family.lower()}"


class Layout:
    """Maps named parameters to and from a point: the free elements, family by family."""

    def __init__(self, parameters: Sequence[Parameter], coords: Mapping[str, Sequence]) -> None:
        self.parameters = tuple(parameters)
        self.coords = {dim: list(labels) for dim, labels in coords.items()}
        self.shapes = {p.name: tuple(len(coords[dim]) for dim in p.dims) for p in parameters}
        self.arrays: Values = {}
        self.priors: list[Prior] = []
        outlines, elements, self._free = [], [], {}
        for parameter in parameters:
            members: dict[str, list[int]] = {}
            for i, prior in enumerate(parameter.priors):
                members.setdefault(prior.family, []).append(i)
            families = sorted(members, key=lambda family: (family == "Fixed", family))
            outline = Outline(parameter.name, parameter.dims, tuple(families))
            outlines.append(outline)
            shape = self.shapes[parameter.name] if len(members) == 1 else (-1,)
            for family in outline.families:
                arguments = np.array([parameter.priors[i].arguments for i in members[family]]).T
                self.arrays[f"{outline.block(family)}_prior"] = arguments.reshape(
                    len(arguments), *shape
                )
            if len(members) > 1:
                order = np.concatenate([members[family] for family in outline.families])
                self.arrays[f"{parameter.name}_order"] = np.argsort(order)
            elements = [i for f in outline.families if f != "Fixed" for i in members[f]]
            self._free[parameter.name] = elements, len(self.priors) + np.arange(len(elements))
            self.priors += [parameter.priors[i] for i in elements]
        self.outlines = tuple(outlines)
        self.lower, self.upper = np.array([p.support for p in self.priors]).reshape(-1, 2).T

    @property
    def free(self) -> list[str]:
        """The names of the parameters that have something to estimate."""
        return [name for name, (elements, _) in self._free.items() if elements]

    def unpack(self, points: Floats, fixed: float | None = None) -> Values:
        """Split points into named arrays. Fixed elements get their value, or else `fixed`."""
        values = {}
        for parameter in self.parameters:
            known = [p.value if isinstance(p, Fixed) else 0.0 for p in parameter.priors]
            flat = np.empty((*points.shape[:-1], len(known)))
            flat[...] = known if fixed is None else fixed
            elements, places = self._free[parameter.name]
            flat[..., elements] = points[..., places]
            values[parameter.name] = flat.reshape(points.shape[:-1] + self.shapes[parameter.name])
        return values

    def pack(self, values: Values) -> Floats:
        """Join named arrays into points."""
        columns = []
        for name in self.free:
            lead = values[name].shape[: values[name].ndim - len(self.shapes[name])]
            columns.append(values[name].reshape(*lead, -1)[..., self._free[name][0]])
        return np.concatenate(columns, axis=-1)
