"""How the kernels are compiled, and how they reach memory."""

from typing import Any, cast

import numba
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from tremaux.kernels.numeric import Function

types: Any = numba.types
trailing_zeros: Any = numbers.trailing_zeros
Pointer = Any

OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
"""With no exceptions and no allocation, the compiled code needs nothing of Numba's to run."""
_INLINED: Any = OPTIONS | {
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


def helper(function: Function) -> Function:
    return cast(Function, numba.njit(**_INLINED)(function))


def _pointer_to(item: Any) -> Any:
    def typed(context: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

        return types.CPointer(item)(types.int64), emit

    return intrinsic(typed)


bytes_at, words_at, longs_at = map(_pointer_to, (types.int8, types.int32, types.int64))
