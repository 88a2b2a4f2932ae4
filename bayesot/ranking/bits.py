"""Sets of constraints as bits.

Arrays hold one set a row, in 64-bit words. Compiled code holds a set as a tuple of words, whose
length is part of its type, so that the set stays in registers and takes ``&``, ``|``, ``^`` and
``~``. A kernel learns that length from an `empty` set among its arguments.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from bayesot.compiled import compiled

Words = NDArray[np.uint64]
Bits = Any


# Without checks for division by zero, loops have no exits that keep numba counting references.
kernel = compiled(error_model="numpy")
inlined = compiled(error_model="numpy", forceinline=True, _nrt=False)


def width(k: int) -> int:
    """Return the words in a set of `k` constraints. Each width costs a compilation."""
    return 1 if k <= 64 else 2 if k <= 128 else 4 if k <= 256 else max(16, -(-k // 64))


def empty(k: int) -> Bits:
    """Return the empty set of `k` constraints."""
    return (np.uint64(0),) * width(k)


def pack(members: NDArray[np.bool_]) -> Words:
    """Turn each row of flags into a set."""
    n, k = members.shape
    padded = np.zeros((n, 8 * width(k)), np.uint8)
    padded[:, : -(-k // 8)] = np.packbits(members, axis=1, bitorder="little")
    return padded.view(np.uint64)


def unpack(sets: Words, k: int) -> NDArray[np.bool_]:
    """Turn each set into a row of flags."""
    octets = np.ascontiguousarray(sets).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=k, bitorder="little").view(bool)


def _join(builder: Any, words: Any) -> Any:
    wide = ir.IntType(64 * words.type.count)
    total = wide(0)
    for i in range(words.type.count):
        word = builder.zext(builder.extract_value(words, i), wide)
        total = builder.or_(total, builder.shl(word, wide(64 * i)))
    return total


def _split(builder: Any, number: Any) -> Any:
    words = ir.ArrayType(ir.IntType(64), number.type.width // 64)(ir.Undefined)
    for i in range(words.type.count):
        word = builder.trunc(builder.lshr(number, number.type(64 * i)), ir.IntType(64))
        words = builder.insert_value(words, word, i)
    return words


def _is_set(kind: Any) -> bool:
    return isinstance(kind, types.UniTuple) and kind.dtype == types.uint64


def _unary(emit: Callable[[Any, Any], Any], result: Any = None) -> Any:
    """Make a compiled function of one set, which gives a set unless `result` is another type."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = emit(builder, _join(builder, args[0]))
        if result is None:
            return _split(builder, value)
        return builder.trunc(value, context.get_value_type(result))

    return intrinsic(lambda _, a: ((result or a)(a), codegen))


def _define(symbol: Any, instruction: str) -> None:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _split(builder, getattr(builder, instruction)(*(_join(builder, a) for a in args)))

    apply = intrinsic(lambda _, a, b: (a(a, a), codegen))
    overload(symbol)(lambda a, b: (lambda a, b: apply(a, b)) if _is_set(a) and a == b else None)


for _name in ("and_", "or_", "xor"):
    _define(getattr(operator, _name), _name)
    _define(getattr(operator, "i" + _name.rstrip("_")), _name)
_invert = _unary(lambda builder, x: builder.not_(x))
overload(operator.invert)(lambda a: (lambda a: _invert(a)) if _is_set(a) else None)

some = _unary(lambda builder, x: builder.icmp_unsigned("!=", x, x.type(0)), types.boolean)
size = _unary(lambda builder, x: builder.ctpop(x), types.int64)
first = _unary(lambda builder, x: builder.cttz(x, ir.IntType(1)(0)), types.int64)
rest = _unary(lambda builder, x: builder.and_(x, builder.sub(x, x.type(1))))


@intrinsic
def only(_: Any, member: Any, like: Any) -> Any:
    """Return the set of one member."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(64 * like.count)
        return _split(builder, builder.shl(wide(1), builder.zext(args[0], wide)))

    return like(types.int64, like), codegen


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    start = builder.bitcast(array.data, context.get_value_type(signature.args[2]).as_pointer())
    return builder.gep(start, [args[1]])


@intrinsic
def load(_: Any, sets: Any, row: Any, like: Any) -> Any:
    """Return a row of a contiguous array of sets. Row 0 may be the start of a wider row."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args))

    return (like(sets, types.int64, like), codegen) if sets.layout == "C" else None


@intrinsic
def store(_: Any, sets: Any, row: Any, value: Any) -> Any:
    """Write a row of a contiguous array of sets, as `load` reads it."""

    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args))

    return (types.void(sets, types.int64, value), codegen) if sets.layout == "C" else None


@inlined
def has(sets: Words, row: int, member: int) -> bool:
    """Say whether a row of an array of sets holds a member."""
    return (sets[row, member >> 6] >> np.uint64(member & 63)) & np.uint64(1) != 0


@inlined
def mix(digest: np.uint64, word: np.uint64) -> np.uint64:
    """Fold a word into a hash."""
    digest = (digest ^ word) * np.uint64(0x9E3779B97F4A7C15)
    return digest ^ (digest >> np.uint64(32))


@inlined
def slot(digest: np.uint64, length: int) -> Any:
    """Return a hash's place in a table whose length is a power of two."""
    return np.int64(mix(digest, np.uint64(0)) & np.uint64(length - 1))
