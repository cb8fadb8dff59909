"""What the compiled engines share: a kernel's registers and memory, and how doubt is handled."""

import enum
import functools
import time
from abc import ABC, abstractmethod
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from tremaux.compiler import advice
from tremaux.compiler.backend.emitter import Doubt, Limit
from tremaux.compiler.backend.machine import ENTRY, MachineCode
from tremaux.compiler.frontend.data import Image, Misfit, overlap
from tremaux.compiler.frontend.inputs import Binding
from tremaux.compiler.lowering.flow import RUNAWAY, Code
from tremaux.compiler.lowering.releasing import ReleasingCode
from tremaux.compiler.refusal import Unproved, Unsupported
from tremaux.compiler.types.values import I64, IR
from tremaux.search.hooks import Hooks
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tasks import Subtrees
from tremaux.search.tree import folds, stratified
from tremaux.search.tree.compiled import capturing, counting, listing
from tremaux.search.tree.compiled.folds import CompiledFold
from tremaux.search.tree.compiled.hooks import ProblemUnit
from tremaux.search.tree.engine import Doubted, Engine, Outcome, Task
from tremaux.search.tree.folds import Fold
from tremaux.support.memory import Memory

FIRST_FUEL = 2_000
MOST_FUEL = 2**30

_TWINS: dict[type, type[CompiledFold]] = {
    folds.Count: counting.Count,
    folds.ByDepth: counting.ByDepth,
    folds.Tally: counting.Tally,
    stratified.Thin: counting.Thin,
    folds.Collect: listing.Collect,
    folds.Pick: listing.Pick,
    folds.Best: listing.Best,
    folds.Capture: capturing.Capture,
    folds.CaptureBest: capturing.CaptureBest,
}


class Status(enum.IntEnum):
    """How a kernel ends, if not with a `Doubt` or a `Limit`, which are less."""

    DONE = 10
    PAUSED = 11
    TOO_DEEP = 12


class Register(enum.IntEnum):
    """The words through which a kernel and its caller talk."""

    INPUTS = 0
    FUEL = enum.auto()
    """In: how many nodes and turns of loops are allowed. Out: how many were used."""
    NODES = enum.auto()
    OUTPUT = enum.auto()
    STACK = enum.auto()
    LEVELS = enum.auto()
    LEVEL_COUNT = enum.auto()
    LEVEL_LIMIT = enum.auto()
    ORIGIN_DEPTH = enum.auto()
    ORIGIN = enum.auto()
    STAGE = enum.auto()
    ARENA_START = enum.auto()
    ARENA_BASE = enum.auto()
    ARENA_END = enum.auto()
    LIVE = enum.auto()
    """For a walk that goes on where it paused: its nearest frame that has candidates left."""


class Kernel(ABC):
    """Machine code for one class of problems. Making one raises `Unsupported` if there is none."""

    def __init__(self, hooks: Hooks, bits: int) -> None:
        self.bits = self.rank = bits
        """Its `rank` is a little less than its `bits` if another of as many bits holds more."""
        self.unit = ProblemUnit(hooks, bits)
        self.code = MachineCode(self.unit.settle(lambda: self.emit(hooks)).function.module)
        self.unit.finish()

    @abstractmethod
    def emit(self, hooks: Hooks) -> Code:
        """One pass."""

    def bind(self, hooks: Hooks) -> Binding | None:
        """The problem's inputs, if this was compiled for data like its own. Raises `Unproved`."""
        roots, inputs = hooks.roots, self.unit.inputs
        if overlap(roots.parts):
            cause = "two arrays of the state are views of the same memory; keep one"
            raise Unsupported(cause, hooks.where("start"))
        image = Image(self.unit.word, lambda *_: 0, shared=False)
        try:
            image.words(hooks.root() if roots.spare is None else roots.spare, self.unit.states.type)
        except Misfit:
            return None
        with hooks.lock:
            watch = Watch(surroundings(hooks.problem)) if hooks.is_live else None
            if not (binding := inputs.bind(hooks.problem)):
                return None
            tables = (ref.follow(hooks.problem) for ref in inputs.fields)
            if roots.spare is not None and image.changed and roots.overlaps(image.changed, tables):
                raise Unproved(
                    "the hooks change a part of the root that they can also reach through `self` "
                    f"or a global; return a copy from `start`, and {advice.KEEP_IN_STATE}",
                    hooks.where("start"),
                )
        binding.watch = watch
        return binding

    def begin(self, kind: type[Code] = ReleasingCode) -> Code:
        code = self.unit.function(kind, ENTRY, I64)
        self.unit.inputs.address = read(code, Register.INPUTS)
        with code.hoisted():
            code.patience = code.b.add(read(code, Register.FUEL), I64(RUNAWAY))
        report_doubts(code, I64(0), Limit)
        return code


class WalkKernel(Kernel):
    """A walk with one fold."""

    name: ClassVar[str]
    reorders_sets = False
    fuel_per_second = 0.0
    """In the last slice of any search."""

    def __init__(self, hooks: Hooks, fold: Fold[Any], bits: int) -> None:
        self._twin, self._variant = _TWINS[type(fold)], fold.variant
        super().__init__(hooks, bits)

    @functools.cached_property
    def fold(self) -> CompiledFold:
        twin = self._twin(self.unit)
        twin.variant = self._variant
        return twin


def read(code: Code, register: Register) -> IR:
    """What the caller put in `register`."""
    with code.hoisted():
        return code.load(I64, code.function.args[0], register)


def write(code: Code, register: Register, value: IR) -> None:
    code.store(value, code.function.args[0], register)


def report_doubts(code: Code, used: IR, limits: Iterable[Limit] = ()) -> None:
    """From here on, a doubt ends the kernel and tells that `used` fuel was safe to use."""
    code.doubts = {doubt: code.function.append_basic_block(doubt.name) for doubt in Doubt}
    code.doubts |= {limit: code.function.append_basic_block() for limit in limits}
    for doubt, block in code.doubts.items():
        with code.b.goto_block(block):
            write(code, Register.FUEL, used)
            code.b.ret(I64(doubt))


class Workspace:
    """The memory of one running slice."""

    binding: Binding
    paused: Task | None = None
    """A task that a kernel can go on with here, without loading it."""

    def __init__(self, **sizes: int) -> None:
        self.registers = Memory(len(Register))
        self.status = 0
        self.memory = {name: Memory(words) for name, words in sizes.items()}

    def __getitem__(self, register: Register) -> int:
        return self.registers.words[register]

    def __setitem__(self, register: Register, value: int) -> None:
        self.registers.words[register] = value

    def rest_of(self, task: Subtrees) -> Subtrees:
        """What is left of `task`, from the next and the end that a kernel gave for each level."""
        levels = self.memory["levels"].words[: 2 * self[Register.LEVEL_COUNT]]
        return task.at(*(array("q", levels[column::2].tobytes()) for column in (0, 1)))


class CompiledEngine(Engine):
    """A kernel with the inputs of one problem."""

    def __init__(self, kernel: WalkKernel, hooks: Hooks, fold: Fold[Any], binding: Binding) -> None:
        super().__init__(hooks, fold)
        self.kernel, self.binding = kernel, binding
        self.name, self.bits = kernel.name, kernel.rank
        inputs = kernel.unit.inputs
        self.inspects_defaults = inputs.inspects_defaults
        self.only_step_writes = kernel.unit.writers <= {"step", "undo"}
        self.reorders_sets = kernel.reorders_sets
        self._fuel_per_second = kernel.fuel_per_second / 4  # this problem may be slower
        self._idle: list[Workspace] = []
        self.busy: set[Workspace] = set()

    @abstractmethod
    def new_workspace(self) -> Workspace: ...

    @abstractmethod
    def load(self, task: Any, space: Any) -> None:
        """Put `task` where the kernel looks for it. Raises `Misfit` or `Doubted`."""

    @abstractmethod
    def unload(self, task: Any, space: Workspace, status: Status, result: Any) -> Outcome:
        """What came of the slice."""

    def run(self, task: Task, budget: float) -> Outcome:
        fuel = self._fuel(budget) + 4 * max(task.height - 1000, 0)  # so that a deep replay pays
        with self._workspace() as space:
            space.binding = self._fresh_binding()
            status = self._call(task, space, fuel)
            if status == Doubt.TRACE:
                raise self.hooks.left_a_trace()
            if status < Status.DONE:
                # The kernel is deterministic: run it again, and stop just short of the doubt.
                fuel = space[Register.FUEL]
                if fuel <= 0 or self._call(task, space, fuel) < Status.DONE:
                    raise self._doubted(status)
            result = self.kernel.fold.read(space.memory["output"].words, self.fold, self.hooks)
            return self.unload(task, space, Status(space.status), result)

    def release(self) -> None:
        self._idle.clear()

    def _doubted(self, status: int) -> Doubted:
        return Doubted(too_narrow=status == Doubt.WIDTH)

    def _fuel(self, budget: float) -> int:
        return min(max(int(self._fuel_per_second * budget), FIRST_FUEL), MOST_FUEL)

    def _fresh_binding(self) -> Binding:
        if self.binding.is_stale:
            if not (binding := self.kernel.unit.inputs.bind(self.hooks.problem)):
                raise Doubted(too_narrow=True)
            self.binding = binding
        return self.binding

    def _call(self, task: Task, space: Workspace, fuel: int) -> int:
        space[Register.INPUTS], space[Register.FUEL] = space.binding.address, fuel
        space[Register.OUTPUT] = space.memory["output"].address
        try:
            self.load(task, space)
            self.kernel.fold.prepare(space.memory["output"].words, self.fold, task)
        except Misfit:
            raise Doubted(too_narrow=True) from None
        except Unproved:
            raise Doubted(too_narrow=False) from None
        began = time.perf_counter()
        space.status = int(self.kernel.code.call(space.registers.address))
        if space.status < Status.DONE:  # the output is spoilt
            space.memory["output"] = Memory(len(space.memory["output"].words))
        elif space.status == Status.PAUSED and space[Register.FUEL] > fuel // 8:
            rate = space[Register.FUEL] / (time.perf_counter() - began + 1e-6)
            self._fuel_per_second = self.kernel.fuel_per_second = rate
        return space.status

    @contextmanager
    def _workspace(self) -> Iterator[Workspace]:
        try:
            space = self._idle.pop()
        except IndexError:
            space = self.new_workspace()
        self.busy.add(space)
        try:
            yield space
        finally:
            self.busy.discard(space)
            self._idle.append(space)
