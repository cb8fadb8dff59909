"""Put a question to the state graph: in Python at first, and compiled if it lasts.

A question that can be asked in rounds is, unless states prove to recur at other depths. Then it is
asked depth first, and only if that runs out of memory does it go back to rounds.
"""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType
from typing import Any

from tremaux.errors import CycleError, DepthError, InputError, MemoryLimit, partial_as
from tremaux.problem import Solution, require
from tremaux.running import Settings, Total, complete
from tremaux.running.stepwise import AT_REST, Stepwise
from tremaux.search.hooks import Hooks
from tremaux.search.identity import identity
from tremaux.search.options import Options, settings_of
from tremaux.search.states.compiling import Kernels
from tremaux.search.states.depth import best, counting, first, tallying
from tremaux.search.states.graph import StateGraph, Steps, key_hooks, require_keys
from tremaux.search.states.python import PythonGraph
from tremaux.search.states.rounds.coordinator import Plan, Recurring
from tremaux.search.states.rounds.questions import layers, shortest, sums
from tremaux.search.states.rounds.rounds import Rounds
from tremaux.search.states.rounds.rule import Rule
from tremaux.search.surroundings import Watch, surroundings
from tremaux.search.tree.engine import Doubted
from tremaux.search.tree.witness import Witness
from tremaux.support import memory

RIVAL_SECONDS = 0.02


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


class GraphJob(Stepwise):
    """What every search of distinct states has: its kernels, its memory, and its identity."""

    def __init__(
        self, hooks: Hooks, options: Options, settings: Settings, steps: Plan[None]
    ) -> None:
        super().__init__(steps)
        self.hooks, self.options, self.settings = hooks, options, settings
        self.kernels = Kernels(hooks, options.get("engine", "auto"))
        self.max_memory = options.get("max_memory") or memory.default_limit()
        self.pauses = settings.checkpoint is not None

    def watched(self, steps: Any) -> Plan[Any]:
        return self.kernels.watched(steps, self.max_memory)

    @property
    @abstractmethod
    def uses(self) -> tuple[str, ...]:
        """The hooks that it calls if they are there, besides those that make the graph."""

    @property
    @abstractmethod
    def asked(self) -> dict[str, Any]:
        """The question, as a part of `identity`."""

    @property
    def identity(self) -> dict[str, Any]:
        hooks = "start", "candidates", "step", "reject", *self.uses
        return {**self.asked, **identity(self.hooks.problem, hooks)}

    @cached_property
    def _witness(self) -> Witness:
        return Witness(self.hooks, [h for h in self.uses if h not in ("is_solution", "step_cost")])

    def witness(self) -> Any:
        return self._witness.to_json()

    def confirms(self, witness: Any) -> bool:
        return self._witness.confirms(witness)


class Exploration(GraphJob):
    """`graph` has the answer, unless `rounds` has. With neither, the root was rejected."""

    def __init__(self, hooks: Hooks, name: str, options: Options, limit: int | None) -> None:
        self.name, self.question, self.limit = name, QUESTIONS[name], limit
        settings = settings_of(
            options, None if self.question.rule else f"`{name}` with merge", True
        )
        require(hooks.problem, *["is_solution"] * (name != "layers"))
        require_keys(hooks)
        self.graph: StateGraph | None = None
        self.rounds: Rounds | None = None
        self._travels = travels = settings.checkpoint is not None or settings.client is not None
        steps = self._raced() if travels else self._by_any_means()
        super().__init__(hooks, options, settings, steps)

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
        interpreted: Any = self.watched(self.question.in_python(python))
        try:
            if (yield from self.kernels.for_a_while(interpreted, self._likely_search)):
                return
        except MemoryLimit:
            interpreted = None
        if (yield from self._compiled()):
            return
        hooks = self.hooks
        self.graph = python = python if interpreted else self._new_graph()
        watch = Watch(surroundings(hooks.problem) if self.question.rule else ())
        try:
            yield from interpreted or self.watched(self.question.in_python(python))
            return
        except MemoryLimit as error:
            if not self.question.rule or python.is_mostly_stack or watch.change():
                raise
            cause = error.args
        del python, interpreted
        try:
            yield from self._in_rounds(None, None, must_finish=True)
        except InputError:  # such states cannot be written down
            raise MemoryLimit(*cause) from None

    @property
    def _likely_search(self) -> Any:
        rule, depth_first = self.question.rule, self.question.depth_first
        return rule.kernel if rule and self.limit is None else depth_first and depth_first.kernel

    def refusal(self) -> Exception | None:
        return self.kernels.why_not(self._likely_search)

    def _compiled(self) -> Plan[bool]:
        """Returns False if Python must answer."""
        rule, depth_first, widening = (
            self.question.rule,
            self.question.depth_first,
            self.kernels.widening,
        )
        must_finish = self._is_for_rounds_alone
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
        self.graph = None
        self.graph = CompiledGraph(kernel, self.hooks, binding, self.max_memory, question.PAYLOAD)
        self.graph.limit = self.limit
        yield from self.watched(question.in_machine_code(self.graph))

    def _in_rounds_whatever_comes(self) -> Plan[None]:
        assert self.question.rule
        run = partial(self._in_rounds, must_finish=True)
        least_bits = (self.with_rounds().saved or {}).get("bits", 0)
        if not (yield from self.kernels.widening(self.question.rule.kernel, run, least_bits)):
            yield from run(None, None)

    def _raced(self) -> Plan[None]:
        """For a checkpoint or a cluster. Only rounds can be saved, so they always go on. But where
        states recur, a depth-first search has half of the time, and may well end first."""
        rounds, began = self.with_rounds(), time.perf_counter()
        rival = self._depth_first_by_any_means() if self.question.depth_first else None
        with closing(self._in_rounds_whatever_comes()) as steps:
            for step in steps:
                yield step
                coordinator = rounds.coordinator
                if rival and step == AT_REST and coordinator and coordinator.is_wasteful:
                    turn_ends = 2 * (rested := time.perf_counter()) - began
                    try:
                        while time.perf_counter() < turn_ends:
                            yield next(rival)
                            if time.perf_counter() - rested > RIVAL_SECONDS:
                                rested = time.perf_counter()
                                yield AT_REST
                    except MemoryLimit:
                        rival = self.graph = None
                    except StopIteration:
                        found = self.answer()
                        coordinator.findings.counts = (
                            {None: found} if self.name == "count" else found
                        )
                        return
                    began = time.perf_counter()
        self.graph = None

    def _depth_first_by_any_means(self) -> Plan[None]:
        kernel = self.question.depth_first and self.question.depth_first.kernel
        if self._is_for_rounds_alone or not (
            yield from self.kernels.widening(kernel, self._depth_first)
        ):
            self.graph = self._new_graph()
            yield from self.watched(self.question.in_python(self.graph))

    @property
    def _is_for_rounds_alone(self) -> bool:
        """A compiled depth-first tally keeps no state but its key."""
        return not self.question.depth_first or (
            self.name == "tally" and bool(key_hooks(self.hooks))
        )

    def _in_rounds(self, kernel: Any, binding: Any, must_finish: bool) -> Plan[None]:
        if kernel and kernel.keeps_trails and self.name == "tally":  # `cost` may tell 2 from 2.0
            raise Doubted(too_narrow=False) if must_finish else Recurring
        if not self._travels:
            self.graph = None
        yield from self.with_rounds().run(kernel and (kernel, binding), must_finish, self.limit)

    def with_rounds(self) -> Rounds:
        if self.rounds is None:
            assert self.question.rule
            self.rounds = Rounds(self.question.rule, self.hooks, self.settings, self.options)
        return self.rounds

    def status(self, tasks: Any) -> dict[str, Any]:
        coordinator = (self._travels or not self.graph) and self.rounds and self.rounds.coordinator
        return coordinator.status() if coordinator else {}

    # For a checkpoint.

    @property
    def comes_to_rest(self) -> bool:
        return bool(self.rounds and self.rounds.is_under_way)

    @property
    def uses(self) -> tuple[str, ...]:
        assert self.question.rule
        return *self.question.rule.uses, *key_hooks(self.hooks)

    @property
    def asked(self) -> dict[str, Any]:
        limit = {} if self.limit is None else {"limit": self.limit}
        return {"question": f"{self.name} of distinct states", **limit}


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
        status = {"states": 0, "depth": 0, **self.job.status(())}
        return f"{status['states']:,} states, to a depth of {status['depth']:,}"
