"""SIMD for numba: a row of a matrix as one value, which the compiler keeps in the processor's vector registers.

A loop over a short row spends most of its time on counting, and on checking that arrays do not overlap. These values
need neither. They take `+`, `-` and `*`, and also `*` with a number on the left. A matrix must be in C order, and its
width must be a multiple of `LANES` that is known at compile time. It is float32, or signed integers if only read.

Each function here is a numba intrinsic, which can be called only from compiled code. numba calls it with the types of
the arguments. It returns its signature, and a function `codegen` that writes the LLVM instructions.
"""

import operator
from collections.abc import Iterable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, types
from numba.extending import models, overload, register_model

LANES = 16
"""The numbers in one block, which fill a cache line or the widest register. Narrower registers take it in parts."""

_FLOAT = ir.FloatType()
_INT = ir.IntType(32)
_FAST = ("reassoc", "contract")
_BLOCK = ir.VectorType(_FLOAT, LANES)
_intrinsic: Any = extending.intrinsic(prefer_literal=True)  # callers leave out the first parameter


class Row(types.Type):
    """The numba type of a row of `width` numbers."""

    def __init__(self, width: int) -> None:
        self.blocks = width // LANES
        super().__init__(f"Row({width})")


@register_model(Row)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.ArrayType(_BLOCK, row.blocks))


def _addresses(context: Any, builder: Any, signature: Any, arguments: Any, row: Row) -> list[Any]:
    """The address of each block of a row. The first two arguments are the matrix and the row's index."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    block_type = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    first = builder.gep(builder.bitcast(data, block_type.as_pointer()), [builder.mul(index, index.type(row.blocks))])
    return [builder.gep(first, [_INT(block)]) for block in range(row.blocks)]


def _blockwise(builder: Any, instruction: Any, *rows: Any) -> Iterable[Any]:
    """Apply an instruction to the first block of each of the rows, then to the second, and so on."""
    blocks = [cgutils.unpack_tuple(builder, row, row.type.count) for row in rows]
    return map(partial(instruction, flags=_FAST), *blocks)


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    """Call one of LLVM's own functions."""
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, name), arguments, **flags)


@_intrinsic
def load(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """Read `matrix[index]`, as float32."""
    row = Row(width.literal_value)

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        addresses = _addresses(context, builder, signature, arguments, row)
        blocks = [builder.load(address, align=matrix.dtype.bitwidth // 8) for address in addresses]
        if isinstance(matrix.dtype, types.Integer):
            blocks = [builder.sitofp(block, _BLOCK) for block in blocks]
        return cgutils.pack_array(builder, blocks)

    return row(matrix, index, width), codegen


@_intrinsic
def store(_: Any, matrix: Any, index: Any, row: Row) -> Any:
    """Write the row to `matrix[index]`."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for block, address in enumerate(_addresses(context, builder, signature, arguments, row)):
            builder.store(builder.extract_value(arguments[2], block), address, align=4)

    return types.none(matrix, index, row), codegen


def _prefetch(matrix: Any, index: Any, width: Any, to_write: bool) -> Any:
    blocks_in_a_line = 32 // matrix.dtype.bitwidth

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        hints = (_INT(int(to_write)), _INT(3), _INT(1))  # in the nearest cache, as data
        for address in _addresses(context, builder, signature, arguments, Row(width.literal_value))[::blocks_in_a_line]:
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), builder.bitcast(address, cgutils.voidptr_t), *hints)

    return types.none(matrix, index, width), codegen


@_intrinsic
def prefetch(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """Start to bring a row from memory, so that it is in the cache when it is to be changed."""
    return _prefetch(matrix, index, width, to_write=True)


@_intrinsic
def prefetch_to_read(_: Any, matrix: Any, index: Any, width: Any) -> Any:
    """The same for a row that is only read. A row beyond the end of the matrix does no harm."""
    return _prefetch(matrix, index, width, to_write=False)


@_intrinsic
def zeros(_: Any, width: Any) -> Any:
    """A row of zeros."""
    row = Row(width.literal_value)
    return row(width), lambda *_: ir.ArrayType(_BLOCK, row.blocks)(None)


@_intrinsic
def dot(_: Any, one: Row, other: Row) -> Any:
    """The dot product of two rows."""

    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = reduce(partial(builder.fadd, flags=_FAST), _blockwise(builder, builder.fmul, *arguments))
        return _call(builder, f"llvm.vector.reduce.fadd.v{LANES}f32", _FLOAT, _FLOAT(-0.0), block, fastmath=_FAST)

    return types.float32(one, other), codegen


@_intrinsic
def _sum(_: Any, one: Row, other: Row) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, list(_blockwise(builder, builder.fadd, *arguments)))

    return one(one, other), codegen


@_intrinsic
def _difference(_: Any, one: Row, other: Row) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, list(_blockwise(builder, builder.fsub, *arguments)))

    return one(one, other), codegen


@_intrinsic
def _product(_: Any, one: Row, other: Row) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.pack_array(builder, list(_blockwise(builder, builder.fmul, *arguments)))

    return one(one, other), codegen


@_intrinsic
def _scaled(_: Any, number: Any, row: Row) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_BLOCK(None), arguments[0], _INT(0))
        broadcast = builder.shuffle_vector(first, first, ir.VectorType(_INT, LANES)(None))
        return cgutils.pack_array(builder, list(_blockwise(builder, partial(builder.fmul, broadcast), arguments[1])))

    return row(types.float32, row), codegen


@overload(operator.add, strict=False)
@overload(operator.iadd, strict=False)
def _add(one: Any, other: Any) -> Any:
    return (lambda one, other: _sum(one, other)) if isinstance(one, Row) and one == other else None


@overload(operator.sub, strict=False)
def _subtract(one: Any, other: Any) -> Any:
    return (lambda one, other: _difference(one, other)) if isinstance(one, Row) and one == other else None


@overload(operator.mul, strict=False)
def _multiply(one: Any, other: Any) -> Any:
    if isinstance(one, Row) and one == other:
        return lambda one, other: _product(one, other)
    return (lambda one, other: _scaled(one, other)) if isinstance(other, Row) else None
