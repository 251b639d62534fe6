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


def _address(
    context: Any, builder: Any, array_type: Any, array: Any, index: Any, count: int = 0
) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    element = context.get_value_type(array_type.dtype)
    vector = ir.VectorType(element, count or Lanes(array_type.dtype).count)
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


@intrinsic
def transpose_four(_: Any, source: Any, starts: Any, target: Any, at: Any, stride: Any) -> Any:
    """Copy four values from each of four places in `source` to `target`, turned on their side."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def shuffled(a: Any, b: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), 4)(order))

        a, b, c, d = (
            builder.load(_address(context, builder, source, args[0], start, 4), align=4)
            for start in cgutils.unpack_tuple(builder, args[1])
        )
        pairs = [(shuffled(a, b, o), shuffled(c, d, o)) for o in ([0, 4, 2, 6], [1, 5, 3, 7])]
        columns = [shuffled(*pair, o) for o in ([0, 1, 4, 5], [2, 3, 6, 7]) for pair in pairs]
        place = args[3]
        for column in columns:
            builder.store(column, _address(context, builder, target, args[2], place, 4), align=4)
            place = builder.add(place, args[4])

    return types.void(source, types.UniTuple(types.intp, 4), target, types.intp, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading a value that will be needed soon. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        call = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(call, [address, word(0), word(2), word(1)])

    return types.void(array, types.intp), emit


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(
        args[0], cgutils.true_bit
    )
