"""Raw addresses in numba: they let code compiled once serve every model and dataset."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

DOUBLES = types.CPointer(types.float64)

# (point, gradient out, log priors out, table of arrays) -> log density
DENSITY = types.float64(types.intp, types.intp, types.intp, types.intp)


@intrinsic
def pointer(_: Any, address: Any) -> Any:
    """Turn an integer address into a pointer for `numba.carray`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(types.voidptr))

    return types.voidptr(types.intp), emit


@intrinsic
def call_density(_: Any, address: Any, point: Any, gradient: Any, priors: Any, table: Any) -> Any:
    """Call the compiled density at `address`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [arg.type for arg in args[1:]])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.float64(types.intp, *DENSITY.args), emit
