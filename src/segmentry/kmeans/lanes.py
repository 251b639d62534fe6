"""A vector of floats that kernels keep in registers.

Numba vectorises a loop only through memory, which costs a load and a store for each feature of
each centre. With these few operations a running distance stays in registers for any number of
features, from one compilation. LLVM maps them to whatever vector instructions the machine has.

Numba's cache watches only the file of each kernel: touch `kernels.py` after editing this one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, register_model

LANE_BYTES = 128

# Callers leave out the first argument, the typing context, which a type checker cannot follow.
intrinsic: Callable[[Any], Any] = numba_intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = LANE_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that begin at `index` of a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def repeat(_: Any, like: Any, value: Any) -> Any:
    """One value in every lane, in the precision of the array `like`."""
    lanes = Lanes(like.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        empty = context.get_value_type(lanes)(ir.Undefined)
        first = builder.insert_element(empty, args[1], ir.IntType(32)(0))
        return builder.shuffle_vector(
            first, empty, ir.VectorType(ir.IntType(32), lanes.count)(None)
        )

    return lanes(like, like.dtype), emit


def _each_lane(lanes: Any, arity: int, build: Callable[..., Any]) -> Any:
    return lanes(*[lanes] * arity), lambda context, builder, _, args: build(builder, *args)


@intrinsic
def minus(_: Any, a: Any, b: Any) -> Any:
    return _each_lane(a, 2, lambda builder, a, b: builder.fsub(a, b))


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    fused = ("contract",)
    return _each_lane(
        a, 3, lambda builder, a, b, c: builder.fadd(builder.fmul(a, b, flags=fused), c, flags=fused)
    )


@intrinsic
def where_less(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """`yes` where a < b, else `no`."""
    return _each_lane(
        a,
        4,
        lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered("<", a, b), yes, no),
    )


@intrinsic
def root(_: Any, a: Any) -> Any:
    name = f"llvm.sqrt.v{a.count}f{a.dtype.bitwidth}"

    def build(builder: Any, lanes: Any) -> Any:
        shape = ir.FunctionType(lanes.type, [lanes.type])
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), [lanes])

    return _each_lane(a, 1, build)
