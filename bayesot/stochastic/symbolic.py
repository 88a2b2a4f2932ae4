"""Stochastic OT's log probabilities in PyTensor."""

from collections.abc import Sequence
from typing import Any

import pytensor.tensor as pt

from bayesot.sampling.ops import KernelOp
from bayesot.sampling.parameters import Values
from bayesot.stochastic.candidates import log_candidates, log_candidates_pullback
from bayesot.stochastic.graph import Graph


class LogCandidates(KernelOp):
    """Each candidate's log probability."""

    kernel = log_candidates
    ndims = (1,)

    def gradients(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangent: Any) -> list[Any]:
        return [LogCandidatesPullback()(cotangent, *inputs)]


class LogCandidatesPullback(KernelOp):
    """The transposed Jacobian of `LogCandidates`, applied to a vector."""

    kernel = log_candidates_pullback
    ndims = (1,)


def harmony(values: Values, data: Values, options: object) -> Any:
    """Return each candidate's log probability, which serves as its harmony."""
    point = pt.concatenate([values["value"] / data["noise"][0], values["slip"][None]])
    names = *Graph._fields, "strict", "outcome", "share"
    return LogCandidates()(point, *(data[name] for name in names))
