"""Eight float32 lanes as one value inside numba kernels.

LLVM's own vectoriser gains little on loops as short as a pixel's 36 orientations. These primitives compile to plain
vector instructions on any CPU. Nothing here checks bounds, and arrays must be C-contiguous float32.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
CACHE_LINE = 16
"""In float32 values."""

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no load straddles two, with room to read past its end."""
    size = int(np.prod(shape))
    memory = np.zeros(size + 2 * CACHE_LINE, np.float32)
    first = -memory.ctypes.data // 4 % CACHE_LINE
    return memory[first : first + size].reshape(shape)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _primitive(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    return signature, lambda context, builder, _, values: emit(builder, *values)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _fold(builder: Any, vector: Any, combine: Callable[..., Any]) -> Any:
    for distance in (4, 2, 1):
        partners = ir.Constant(_INDICES, [lane ^ distance for lane in range(LANES)])
        vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, ir.IntType(32)(0))


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The eight values from a flat index on."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write eight values from a flat index on."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(builder: Any, number: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(_INDICES, None))

    return _primitive(_lanes(types.float32), emit)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, fused where the CPU can."""

    def emit(builder: Any, *values: Any) -> Any:
        signature = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.fmuladd.v8f32"), values)

    return _primitive(_lanes(_lanes, _lanes, _lanes), emit)


@intrinsic
def where_greater(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """Lane by lane, `yes` if a > b, else `no`."""
    return _primitive(
        _lanes(_lanes, _lanes, _lanes, _lanes),
        lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(">", a, b), yes, no),
    )


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""
    return _primitive(types.float32(_lanes), lambda builder, vector: _fold(builder, vector, ir.IRBuilder.fadd))


@intrinsic
def lane_max(_: Any, lanes: Any) -> Any:
    """The largest lane."""
    return _primitive(types.float32(_lanes), lambda builder, vector: _fold(builder, vector, _larger))


def _define_operator(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _primitive(_lanes(_lanes, _lanes), instruction)

    @overload(operation)
    def for_lanes(a, b):  # type: ignore[no-untyped-def]  # numba wants the lambda's exact signature
        return (lambda a, b: apply(a, b)) if a == b == _lanes else None


_define_operator(operator.add, ir.IRBuilder.fadd)
_define_operator(operator.sub, ir.IRBuilder.fsub)
_define_operator(operator.mul, ir.IRBuilder.fmul)
