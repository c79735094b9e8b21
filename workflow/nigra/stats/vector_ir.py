"""Builders of LLVM vector code, for the numba intrinsics that keep running sums in registers.

Numba's cache notices edits only to a kernel's own file, so clear it after editing this one.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

# Callers omit an intrinsic's first argument, which a type checker cannot infer.
define_intrinsic: Callable[[Any], Callable[..., None]] = intrinsic


def get_data_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Return an intrinsic's `arguments`, with each array replaced by the pointer to its data."""
    return [
        context.make_array(argument_type)(context, builder, value).data
        if isinstance(argument_type, types.Array)
        else value
        for argument_type, value in zip(signature.args, arguments, strict=True)
    ]


def get_vector_pointer(builder: Any, data: Any, offset: Any, lane_count: int) -> Any:
    """Return a pointer to the `lane_count` floats that start at data[offset]."""
    vector = ir.VectorType(ir.FloatType(), lane_count)
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def shuffle_lanes(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    """Return the vector of the `lanes` of the concatenation of `first` and `second`."""
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(first, second, mask)


def add_scaled_vector(builder: Any, total: Any, scale: Any, vector: Any) -> None:
    """Add the float `scale` times `vector` to the vector variable `total`, by one FMA."""
    zero = ir.Constant(vector.type, None)
    lane = builder.insert_element(zero, scale, ir.IntType(64)(0))
    broadcast = shuffle_lanes(builder, lane, zero, [0] * vector.type.count)
    term = builder.fmul(vector, broadcast, flags=["contract"])
    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
