"""A count on a GPU, as a `Walk`: its tasks, identity and checkpoints are those of the CPU."""

import threading
import time
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tremaux.compiler.refusal import Unsupported
from tremaux.errors import InputError
from tremaux.problem import Problem
from tremaux.running.job import Slice
from tremaux.search.hooks import Hooks
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import saving
from tremaux.search.tree.engine import Doubted, Outcome, Task
from tremaux.search.tree.folds import Count, Fold
from tremaux.search.tree.walk import Walk
from tremaux.support.extras import need

if TYPE_CHECKING:
    from tremaux.search.tree.gpu.engine import GpuEngine
    from tremaux.search.tree.gpu.program import Program


def gpu_walk(hooks: Hooks, fold: Fold[Any], engine: str, runs_here: bool) -> Walk[Any]:
    """Raises `InputError`. The machine that only drives a cluster needs no card."""
    if not isinstance(fold, Count):
        raise InputError("a GPU answers only count; leave out the device for any other question")
    if engine not in ("auto", "vector"):
        raise InputError(f"a GPU runs the vector engine's code, so the engine cannot be {engine!r}")
    if runs_here:
        require_card()
    return GpuWalk(hooks).claimed()


def require_card() -> None:
    if not need("numba", "gpu").config.ENABLE_CUDASIM:  # Numba has a simulator of its own
        need("numba_cuda", "gpu")
    if not need("numba.cuda", "gpu").is_available():
        raise InputError("no CUDA GPU can be used: `nvidia-smi` should list one, with its driver")


class GpuWalk(Walk[int]):
    """After a doubt that wider integers do not settle, the CPU engines do all that is left."""

    def __init__(self, hooks: Hooks) -> None:
        from tremaux.search.tree.gpu.engine import program_for

        super().__init__(hooks, Count())
        try:
            self.program: Program | None = program_for(hooks, 0)
        except Unsupported as refusal:
            raise InputError(f"a GPU cannot run this search: {refusal}") from None
        self._engine: GpuEngine | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.hooks.problem, self.hooks.max_depth, self.hooks.sorts_sets)

    @property
    def releases_gil(self) -> bool:
        return self.program is None and super().releases_gil  # one thread keeps a card busy

    @property
    def wants_processes(self) -> bool:
        return self.program is None and super().wants_processes

    def close(self) -> None:
        self._engine = None
        super().close()

    def run(self, task: Task, budget: float) -> Outcome:
        if self.program is None:
            return super().run(task, budget)
        if isinstance(task, Subtrees) and not task.nexts:
            return super().run(task, 0.0)
        if isinstance(task, Subtrees) and task.digests:
            saving.sealed(task, self.hooks)
        total: Outcome = Slice(0, [task])
        with self._lock:
            deadline = time.perf_counter() + budget
            while total.rest and self.program:
                outcome = self._run_on_card(self.program, total.rest[0], deadline)
                total.result += outcome.result
                total.nodes += outcome.nodes
                total.rest[:1] = outcome.rest
                if time.perf_counter() >= deadline:
                    break
        return total

    def _run_on_card(self, program: "Program", task: Task, deadline: float) -> Outcome:
        if self._engine is None:
            self._engine, self.left_python = _started(program, self.hooks), True
        try:
            return self._engine.run(task, deadline)
        except Doubted as doubt:
            self._engine, self.program = None, _after(doubt, program, self.hooks)
            return Slice(0, [task])


def _after(doubt: Doubted, program: "Program", hooks: Hooks) -> "Program | None":
    """A wider program, if that may settle the doubt."""
    from tremaux.search.tree.gpu.engine import program_for

    if doubt.too_narrow:
        with suppress(Unsupported):
            return program_for(hooks, program.bits + 1)
    met = "too large an integer or weight" if doubt.too_narrow else "an error, or too deep a tree"
    warnings.warn(f"the GPU met {met}, so the CPU counts the rest", RuntimeWarning, stacklevel=1)
    return None


def _started(program: "Program", hooks: Hooks) -> "GpuEngine":
    require_card()
    from tremaux.search.tree.gpu.engine import GpuEngine

    try:
        return GpuEngine(program, hooks)
    except Exception as error:  # the driver and the compilers share no class of error
        raise InputError(
            f"the GPU cannot be used: {error}. It needs compute capability 7.5 or more, "
            "a driver for CUDA 13, and up to 1 GB of free memory"
        ) from error


def _rebuilt(problem: Problem, max_depth: int, sorts_sets: bool) -> Walk[int]:
    return GpuWalk(Hooks(problem, max_depth, sorts_sets)).claimed()
