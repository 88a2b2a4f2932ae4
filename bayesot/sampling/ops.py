"""PyTensor operations whose work is a numba kernel."""

from collections.abc import Callable, Sequence
from typing import Any

import pytensor.tensor as pt
from pytensor.gradient import DisconnectedType
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesot.compiled import fingerprint


class KernelOp(Op):
    """An operation computed by `kernel`, a numba function that returns new float arrays.

    A subclass sets `kernel` and `ndims` (one for each output), and defines `gradients` if it is
    to be differentiated.
    """

    __props__ = ()
    kernel: Callable[..., Any]
    ndims: tuple[int, ...]

    def make_node(self, *inputs: Any) -> Any:
        outputs = [pt.tensor(dtype="float64", shape=(None,) * ndim) for ndim in self.ndims]
        return Apply(self, [pt.as_tensor(x) for x in inputs], outputs)

    def perform(self, node: Any, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        results = type(self).kernel(*inputs)
        for cell, result in zip(outputs, results if outputs[1:] else [results], strict=True):
            cell[0] = result

    def gradients(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangent: Any) -> list[Any]:
        """Pull the first output's cotangent back to the leading inputs. The others are data."""
        raise NotImplementedError

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        if not all(isinstance(c.type, DisconnectedType) for c in cotangents[1:]):
            raise NotImplementedError("Second derivatives of the likelihood are not available.")
        found = self.gradients(inputs, outputs, cotangents[0])
        return found + [x.zeros_like(dtype="float64") for x in inputs[len(found) :]]


@register_funcify_default_op_cache_key(KernelOp)
def _funcify(op: KernelOp, **_: Any) -> tuple[Callable[..., Any], int]:
    kernel = type(op).kernel

    @numba_njit
    def call(*inputs: Any) -> Any:
        return kernel(*inputs)

    # PyTensor's own key ignores the kernel's source, and would serve stale code after an edit.
    return call, int(fingerprint(kernel.__module__), 16)
