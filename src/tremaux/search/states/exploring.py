"""Put a question to the state graph: in Python at first, and compiled if it lasts.

A question that can be asked in rounds is, unless states prove to recur at other depths. Then it is
asked depth first, and only if that runs out of memory does it go back to rounds.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any

from tremaux.errors import CycleError, DepthError, MemoryLimit, partial_as
from tremaux.problem import Solution, require
from tremaux.running import Total, complete
from tremaux.running.stepwise import Stepwise
from tremaux.search.choosing import PATIENCE, CopyTime
from tremaux.search.hooks import Hooks
from tremaux.search.identity import identity
from tremaux.search.options import Options, settings_of
from tremaux.search.states.compiling import Kernels
from tremaux.search.states.depth import best, counting, first, tallying
from tremaux.search.states.graph import StateGraph, Steps, key_hooks, require_keys
from tremaux.search.states.python import PythonGraph
from tremaux.search.states.rounds import layers, shortest, sums
from tremaux.search.states.rounds.coordinator import Plan, Recurring
from tremaux.search.states.rounds.rounds import Rounds
from tremaux.search.states.rounds.rule import Rule
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tree.engine import Doubted
from tremaux.search.tree.witness import Witness
from tremaux.support import memory


@dataclass(frozen=True)
class Question:
    in_python: Callable[[PythonGraph], Steps]
    depth_first: ModuleType | None = None
    rule: Rule | None = None


QUESTIONS = {
    "layers": Question(layers.in_python, None, layers.Layers()),
    "shortest": Question(shortest.in_python, None, shortest.Shortest()),
    "count": Question(counting.in_python, counting, sums.Count()),
    "tally": Question(tallying.in_python, tallying, sums.Tally()),
    "sample": Question(counting.in_python, counting),
    "best": Question(best.in_python, best),
    "first": Question(first.in_python, first),
}


def explored(hooks: Hooks, name: str, options: Options, limit: int | None = None) -> "Exploration":
    """The finished search. A `Timeout` carries the answer so far."""
    exploration = Exploration(hooks, name, options, limit)
    with partial_as(lambda _: exploration.answer(is_partial=True)):
        if not exploration.ends_at_the_root():
            complete(exploration, exploration.settings.here(), _Saved(exploration))
    return exploration


class Exploration(Stepwise):
    """`graph` has the answer, unless `rounds` has. With neither, the root was rejected."""

    def __init__(self, hooks: Hooks, name: str, options: Options, limit: int | None) -> None:
        self.hooks, self.name, self.question, self.limit = hooks, name, QUESTIONS[name], limit
        self.options, rule = options, self.question.rule
        self.settings = settings_of(options, None if rule else f"`{name}` with merge", on_cpu=True)
        require(hooks.problem, *["is_solution"] * (name != "layers"))
        require_keys(hooks)
        self.kernels = Kernels(hooks, options.get("engine", "auto"))
        self.max_memory = options.get("max_memory") or memory.default_limit()
        self.graph: StateGraph | None = None
        self.rounds: Rounds | None = None
        self.pauses = self.settings.checkpoint is not None
        travels = self.pauses or self.settings.client is not None
        super().__init__(self._in_rounds_whatever_comes() if travels else self._by_any_means())

    def answer(self, is_partial: bool = False) -> Any:
        if self.graph or not self.rounds or (is_partial and self.name == "shortest"):
            return self.graph and self.graph.answer
        return self.rounds.answer()

    def ends_at_the_root(self) -> bool:
        hooks, root = self.hooks, self.hooks.roots.first
        if hooks.reject and hooks.verdict("reject", hooks.reject, root):
            return True
        is_solved = self.name != "layers" and hooks.verdict("is_solution", hooks.is_solution, root)
        self._new_graph = partial(PythonGraph, hooks, self.limit, self.name == "sample", is_solved)
        if self.name == "shortest" and is_solved:
            self.graph = self._new_graph()
            self.graph.answer = Solution.at(hooks.problem, (), root)
        return self.graph is not None

    def _by_any_means(self) -> Plan[None]:
        self.graph = python = self._new_graph()
        interpreted: Steps | None = self._watched(self.question.in_python(python))
        if self.kernels.engine == "auto" and not self._has_a_kernel():
            try:
                if (yield from self._for_a_while(interpreted)):
                    return
            except MemoryLimit:
                interpreted = None
        if (yield from self._compiled()):
            return
        hooks = self.hooks
        self.graph = python = python if interpreted else self._new_graph()
        watch = Watch(surroundings(hooks.problem) if self.question.rule else ())
        try:
            return (yield from interpreted or self._watched(self.question.in_python(python)))
        except MemoryLimit:
            if not self.question.rule or python.is_mostly_stack or watch.change():
                raise
        del python, interpreted
        yield from self._in_rounds(None, None, must_finish=True)

    @property
    def _likely_search(self) -> Any:
        rule, depth_first = self.question.rule, self.question.depth_first
        return rule.kernel if rule and self.limit is None else depth_first and depth_first.kernel

    def _has_a_kernel(self) -> bool:
        return self._copy_time.allows_reuse and bool(
            self.kernels.get(self._likely_search, 0, False)
        )

    def refusal(self) -> Exception | None:
        return self.kernels.why_not(self._likely_search)

    @cached_property
    def _copy_time(self) -> CopyTime:
        return CopyTime(self.hooks)

    def _for_a_while(self, interpreted: Any) -> Plan[bool]:
        """Returns whether it ended. A compiled search starts afresh, so this work may be lost."""
        began = time.perf_counter()
        for explored in interpreted:
            yield explored
            spent = time.perf_counter() - began
            if spent > 2 * PATIENCE and not self._copy_time.exceeds(spent):
                return False
        return True

    def _compiled(self) -> Plan[bool]:
        """Returns False if Python must answer."""
        rule, depth_first, widening = (
            self.question.rule,
            self.question.depth_first,
            self.kernels.widening,
        )
        # A depth-first tally keeps no state but its key.
        must_finish = not depth_first or (self.name == "tally" and bool(key_hooks(self.hooks)))
        is_endless = False
        if rule and self.limit is None:
            try:
                return (
                    yield from widening(
                        rule.kernel, partial(self._in_rounds, must_finish=must_finish)
                    )
                )
            except (Recurring, CycleError, DepthError) as error:
                is_endless = not isinstance(error, Recurring)
                if must_finish:
                    raise
        try:
            assert depth_first
            return (yield from widening(depth_first.kernel, self._depth_first))
        except MemoryLimit:
            if not rule or is_endless:
                raise
        yield from self._in_rounds_whatever_comes()
        return True

    def _depth_first(self, kernel: Any, binding: Any) -> Plan[None]:
        from tremaux.search.states.compiled import CompiledGraph

        question = self.question.depth_first
        assert question
        self.graph = self.rounds = None
        self.graph = CompiledGraph(kernel, self.hooks, binding, self.max_memory, question.PAYLOAD)
        self.graph.limit = self.limit
        yield from self._watched(question.in_machine_code(self.graph))

    def _in_rounds_whatever_comes(self) -> Plan[None]:
        assert self.question.rule
        run = partial(self._in_rounds, must_finish=True)
        if not (yield from self.kernels.widening(self.question.rule.kernel, run)):
            yield from run(None, None)

    def _in_rounds(self, kernel: Any, binding: Any, must_finish: bool) -> Plan[None]:
        if kernel and kernel.keeps_trails and self.name == "tally":  # `cost` may tell 2 from 2.0
            raise Doubted(too_narrow=False) if must_finish else Recurring
        self.graph = None
        yield from self.with_rounds().run(kernel and (kernel, binding), must_finish, self.limit)

    def with_rounds(self) -> Rounds:
        if self.rounds is None:
            assert self.question.rule
            self.rounds = Rounds(self.question.rule, self.hooks, self.settings, self.options)
        return self.rounds

    def _watched(self, steps: Steps) -> Steps:
        return self.kernels.watched(steps, self.max_memory)

    def status(self) -> dict[str, Any]:
        coordinator = not self.graph and self.rounds and self.rounds.coordinator
        return coordinator.status() if coordinator else {}

    # For a checkpoint.

    @property
    def comes_to_rest(self) -> bool:
        return bool(self.rounds and self.rounds.is_under_way)

    @cached_property
    def _uses(self) -> tuple[str, ...]:
        assert self.question.rule
        return *self.question.rule.uses, *key_hooks(self.hooks)

    @property
    def identity(self) -> dict[str, Any]:
        hooks = identity(self.hooks.problem, ("start", "candidates", "step", "reject", *self._uses))
        limit = {} if self.limit is None else {"limit": self.limit}
        return {"question": f"{self.name} of distinct states", **hooks, **limit}

    @cached_property
    def _witness(self) -> Witness:
        return Witness(self.hooks, [hook for hook in self._uses if hook != "is_solution"])

    def witness(self) -> Any:
        return self._witness.to_json()

    def confirms(self, witness: Any) -> bool:
        return self._witness.confirms(witness)


class _Saved(Total[None]):
    job: Exploration

    def begin(self, saved: Any | None) -> None:
        if saved is not None:
            self.job.with_rounds().saved = saved

    def save(self) -> Any:
        return self.job.rounds and self.job.rounds.to_json()

    def attachment(self) -> Iterator[bytes] | None:
        return self.job.rounds.attachment() if self.job.rounds else iter(())

    def describe(self) -> str:
        status = {"states": 0, "depth": 0, **self.job.status()}
        return f"{status['states']:,} states, to a depth of {status['depth']:,}"
