"""The kernels that this process has compiled, and the way to get one for a problem."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Any

from tremaux.compiler.frontend.inputs import Binding, fingerprint
from tremaux.kernels import cache
from tremaux.problem import unwrapped
from tremaux.search.hooks import Hooks
from tremaux.search.tree.compiled.kernel import CompiledEngine, Kernel
from tremaux.search.tree.folds import Fold
from tremaux.support.background import without_forks

_kernels: deque[tuple[Any, type, Kernel]] = deque(maxlen=256)


def _key(purpose: Hashable, hooks: Hooks) -> Any:
    """Names the kernels that are worth trying. Their guards decide."""
    name, code = type(hooks.problem).__qualname__, fingerprint(unwrapped(hooks.problem).candidates)
    settings = hooks.extend_solutions, hooks.sorts_sets, hooks.is_trusted
    return purpose, name, code, sorted(hooks.defined), settings


def cached(purpose: Hashable, hooks: Hooks, least_bits: int) -> tuple[Any, Binding] | None:
    """The narrowest kernel of at least `least_bits` that suits the problem, with its inputs."""
    key, own = _key(purpose, hooks), type(hooks.problem)
    kernels = [kernel for theirs, cls, kernel in _kernels.copy() if cls is own and theirs == key]
    for kernel in sorted(kernels, key=lambda kernel: kernel.rank):
        if kernel.rank >= least_bits and (binding := kernel.bind(hooks)):
            return kernel, binding
    return None


def made(
    purpose: Hashable, hooks: Hooks, bits: Hashable, compile_: Callable[[], Kernel]
) -> tuple[Any, Binding] | None:
    """A kernel of `bits` from the disk, or else a new one. None if the data does not fit it."""
    key = _key(purpose, hooks)
    with without_forks():
        on_disk = cache.load((key, bits))
    for kernel in on_disk:
        if binding := kernel.bind(hooks):
            break
    else:
        with without_forks():
            kernel = compile_()
        if not (binding := kernel.bind(hooks)):
            return None
        cache.save((key, bits), kernel)
    _kernels.appendleft((key, type(hooks.problem), kernel))
    return kernel, binding


@without_forks()
def _classes(name: str) -> tuple[Any, Any]:
    """Imported when first wanted, since the search is waiting."""
    if name == "vector":
        from tremaux.search.tree.compiled.vector import VectorEngine, VectorKernel

        return VectorKernel, VectorEngine
    if name == "ordered":
        from tremaux.search.tree.compiled.ordered.engine import OrderedEngine
        from tremaux.search.tree.compiled.ordered.kernel import OrderedKernel

        return OrderedKernel, OrderedEngine
    from tremaux.search.tree.compiled import native

    if name == "unbroken":
        return native.UnbrokenKernel, native.UnbrokenEngine
    return native.NativeKernel, native.NativeEngine


def engine(
    name: str, hooks: Hooks, fold: Fold[Any], least_bits: int, bits: int | None = None
) -> CompiledEngine | None:
    """A newly compiled engine of `bits`, or without them a known one. Raises `Unsupported`."""
    purpose, (kernel_class, engine_class) = (name, type(fold), fold.variant), _classes(name)
    if bits is None:
        found = cached(purpose, hooks, least_bits)
    else:
        sizes = (bits,) if kernel_class.name == "vector" else (bits, not least_bits)
        found = made(purpose, hooks, sizes, lambda: kernel_class(hooks, fold, *sizes))
    return engine_class(found[0], hooks, fold, found[1]) if found else None
