"""Ask for the cheapest path: by which method, and on which engine.

`auto` runs A*. With a heuristic, a beam has a share of the work, to find a solution early and to
cut the search with it. If the graph is nearly a tree, A* gives way to IDA*: soon if the steps cost
the same, and else when memory runs out, since uneven steps take many thresholds. On other graphs
the beam takes over then. These choices go by counts of nodes and never by the clock, so each run
gives the same path.
"""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property, partial
from numbers import Real
from typing import Any

from tremaux.errors import InputError, MemoryLimit, partial_as
from tremaux.problem import GRAPH_HOOKS, Solution, require
from tremaux.running import Total, complete
from tremaux.running.stepwise import AT_REST
from tremaux.search.cheapest import astar_kernel, beam, beam_kernel, idastar
from tremaux.search.cheapest.astar import AStar, CompiledAStar, PythonAStar
from tremaux.search.cheapest.costs import Bounds, Costs
from tremaux.search.choosing import ENGINES, METHODS
from tremaux.search.hooks import Hooks
from tremaux.search.options import Options, settings_of
from tremaux.search.states.compiling import Bound, Kernels
from tremaux.search.states.exploring import GraphJob
from tremaux.search.states.graph import require_keys
from tremaux.search.states.rounds.coordinator import Plan
from tremaux.search.states.rounds.rounds import Rounds
from tremaux.search.tree.engine import Doubted
from tremaux.support.deadline import Deadline
from tremaux.support.plain import from_json, to_json

FIRST_STAGE = 2**19  # children that A* generates before any other method is thought of
BEAM_SHARE = 1 / 4
TREE_LIKE = 2**22  # children, after which A* may give way to IDA*
BEFORE_IDASTAR = 5_000  # children that A* may generate first, which settles any small graph


def cheapest(hooks: Hooks, method: str, upper: Any, options: Options) -> Solution | None:
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    if options.get("engine", "auto") not in ENGINES:
        raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {options['engine']!r}")
    if not isinstance(upper, Real | None):
        raise InputError(f"upper_bound must be a number, not {upper!r}")
    settings_of(options, on_cpu=True)  # which checks them
    limit: Any = upper if isinstance(upper, int | None) else float(upper)

    def allowed(found: Solution | None) -> Solution | None:
        is_finite = found and found.cost < math.inf
        return found if found and is_finite and (limit is None or found.cost <= limit) else None

    with partial_as(allowed):
        return allowed(_cheapest(hooks, method, limit, options))


def _cheapest(hooks: Hooks, method: str, upper: Any, options: Options) -> Solution | None:
    travels = any(options.get(name) is not None for name in ("checkpoint", "client"))
    if method == "astar" and travels:
        raise InputError("A* runs on one machine in one go. Use the method beam or idastar")
    costs, root = costs_of(hooks), hooks.roots.first
    if hooks.reject and hooks.verdict("reject", hooks.reject, root):
        return None
    is_solved = hooks.verdict("is_solution", hooks.is_solution, root)
    if is_solved and not hooks.extend_solutions:
        return Bounds(costs, upper, is_solved).solution
    here: Any = {**options, "checkpoint": None, "client": None}
    with Deadline(options.get("timeout")) as deadline:

        def searched(how: str, keywords: Any, budget: float = math.inf) -> Search:
            search = Search(costs, how, upper, is_solved, deadline.within(keywords), budget)
            with partial_as(lambda _: search.best):
                complete(search, search.settings.here(), _Saved(search))
            return search

        scalar = {**here, "engine": "auto", "progress": None}
        by_astar = partial(searched, "astar", here if options.get("engine") == "python" else scalar)
        if method == "idastar":
            search = by_astar(BEFORE_IDASTAR)
        else:
            search = searched("beam" if travels else method, options)
        if search.is_over:
            return search.bounds.solution
        share, tried = (1 / 1024, BEFORE_IDASTAR) if method == "idastar" else (1 / 64, TREE_LIKE)
        rival = idastar.Rival(by_astar, share, tried)
        return idastar.cheapest(search.bounds, options, deadline, rival)


def why_not(hooks: Hooks) -> Exception | None:
    """Why the hooks do not compile, if they do not."""
    return Kernels(costs_of(hooks).hooks, "auto").why_not(astar_kernel.kernel)


def costs_of(hooks: Hooks) -> Costs:
    require(hooks.problem, "is_solution")
    hooks.keys_hold_resources = False
    hooks.check_signatures(GRAPH_HOOKS)
    require_keys(hooks)
    return Costs(hooks)


class Search(GraphJob):
    """A*, the beam, or both. Unless it ends `is_over`, it has used its `budget`, or wants IDA*."""

    def __init__(
        self,
        costs: Costs,
        method: str,
        upper: Any,
        is_solved: bool,
        options: Options,
        budget: float,
    ) -> None:
        self.method, self.budget, self._upper = method, budget, upper
        self._new_bounds = partial(Bounds, costs, upper, is_solved)
        self.bounds, self.beam, self.is_over = self._new_bounds(), beam.Beam(), False
        self._is_tree = False
        self._earlier = self.bounds
        """What an engine that was given up had found."""
        self.rounds: Rounds | None = None
        self.saved_rounds: Any = None
        self._round_seconds = 0.0
        """In the last pass. They decide how the next is spread, and never what it finds."""
        super().__init__(costs.hooks, options, settings_of(options, on_cpu=True), self._steps())

    @property
    def best(self) -> Solution | None:
        known = filter(None, (self.bounds.solution, self._earlier.solution))
        return min(known, key=lambda solution: solution.cost, default=None)

    def status(self, tasks: Any) -> dict[str, Any]:
        lower = max(self.bounds.lower, self._earlier.lower)
        best = self.best and self.best.cost
        return {"best": best, "lower_bound": best if self.is_over else lower}

    def _steps(self) -> Plan[None]:
        first = beam_kernel.kernel if self.method == "beam" else astar_kernel.kernel
        is_here = not (self.settings.client or self.saved_rounds)
        if is_here:
            with suppress(MemoryLimit):
                if (yield from self.kernels.for_a_while(self._solved(None, None), first)):
                    return
        if not (yield from self.kernels.widening(first, self._solved)):
            yield from self._solved(None, None)

    def _solved(self, kernel: Any, binding: Any) -> Plan[None]:
        """Each engine starts afresh, so that the path does not depend on when it took over."""
        found = kernel and (kernel, binding)
        if self.settings.checkpoint is None:
            self._earlier = self.bounds if self.bounds.solution else self._earlier
            self.bounds, self.beam = self._new_bounds(), beam.Beam()
        if self.method != "beam":
            try:
                return (yield from self._by_astar(found))
            except MemoryLimit:
                if self._is_tree:
                    return
                if self.method == "astar" or not found:
                    raise
            found = yield from self._kernel(beam_kernel.kernel, found)
        while not self.beam.is_over:
            if (yield from self.beam.next_pass(self.bounds, partial(self._pass, found))):
                yield from self._judge_cycles(found)
            yield AT_REST
        self.is_over = True

    def _judge_cycles(self, like: Bound | None) -> Plan[None]:
        """A* knows each node's ancestors, so it can tell a negative cycle from a rounded one."""
        astar = self._astar((yield from self._kernel(astar_kernel.kernel, like)))
        with suppress(MemoryLimit):
            steps = astar.run(self.beam.last_work)
            yield from steps if like else self.watched(steps)
        self.beam.is_over = astar.is_over

    def _astar(self, found: Bound | None) -> AStar:
        bounds = self.bounds
        return CompiledAStar(bounds, *found, self.max_memory) if found else PythonAStar(bounds)

    def _by_astar(self, found: Bound | None) -> Plan[None]:
        bounds, passes, astar = self.bounds, self.beam, self._astar(found)
        is_mixed = self.method == "auto" and bounds.costs.has_heuristic
        stage = FIRST_STAGE if is_mixed else self.budget
        while True:
            yield from astar.run(stage) if found else self.watched(astar.run(stage))
            if astar.is_over or not is_mixed:
                self.is_over = astar.is_over
                return
            share = BEAM_SHARE * stage / (4 if passes.recurs else 1)
            least_work = beam.ROUND_WORK * len(astar.newest_trail())
            while (allowed := share - passes.work) > 2 * max(passes.last_work, least_work):
                run = partial(self._pass, (yield from self._kernel(beam_kernel.kernel, found)))
                yield from passes.next_pass(bounds, run, 2 * allowed)
                if passes.is_over:
                    self.is_over = True
                    return
            self._is_tree = stage >= TREE_LIKE and passes.recurs and _is_nearly_a_tree(astar)
            if self._is_tree and _has_even_steps(bounds.costs, astar.newest_trail()):
                return
            stage *= 2

    def _kernel(self, search: Any, like: Bound | None) -> Plan[Bound | None]:
        if like and not (like := (yield from self.kernels.awaited(search, like[0].bits))):
            raise Doubted(too_narrow=False)
        return like

    def _pass(self, found: Bound | None, rule: beam.Pass) -> Plan[Any]:
        saved, self.saved_rounds = self.saved_rounds, None
        if not found:
            return (yield from self.watched(beam.in_python(rule)))
        rule.compiled = found[0]
        self.rounds = rounds = Rounds(rule, self.hooks, self.settings, self.options)
        rounds.saved, began = saved, time.perf_counter()
        try:
            yield from rounds.run(found, True, None, 2 * self._round_seconds)
        finally:
            self.rounds = None
        findings, depth = rounds.answer()
        self._round_seconds = (time.perf_counter() - began) / depth
        return findings, depth

    # For a checkpoint. It has the passes so far; and if the hooks compile, the present one too.

    @property
    def can_be_saved(self) -> bool:
        return super().can_be_saved if self.rounds else not self.saved_rounds

    @property
    def comes_to_rest(self) -> bool:
        return bool(self.rounds and self.rounds.is_under_way)

    @cached_property
    def uses(self) -> tuple[str, ...]:
        return "is_solution", *GRAPH_HOOKS

    @property
    def asked(self) -> dict[str, Any]:
        return {"question": "cheapest by beam", "upper bound": repr(self._upper)}


def _is_nearly_a_tree(astar: AStar) -> bool:
    """It grows fast, and few children are met again, besides the step back from each state."""
    met_again = astar.generated - astar.added
    is_bushy = astar.added > 1.5 * astar.expanded and not astar.costs.has_resources
    return is_bushy and met_again < 1.4 * astar.expanded


def _has_even_steps(costs: Costs, trail: list[int]) -> bool:
    state, prices = costs.hooks.root(), set()
    for index in trail:
        prices.add(costs.of_step(state, choice := costs.hooks.candidates(state)[index]))
        state = costs.hooks.step(state, choice)
    return len(prices) <= 1


class _Saved(Total[None]):
    job: Search

    def begin(self, saved: Any | None) -> None:
        if saved is not None:
            search = self.job
            search.beam, search.saved_rounds = beam.Beam(**saved["beam"]), saved["rounds"]
            if saved["trail"] is not None:
                search.bounds.offer(saved["trail"])
            search.bounds.lower, search.is_over = from_json(saved["lower"]), search.beam.is_over

    def save(self) -> Any:
        search = self.job
        known = {"trail": search.bounds.trail, "lower": to_json(search.bounds.lower)}
        return {
            **known,
            "beam": asdict(search.beam),
            "rounds": search.rounds and search.rounds.to_json(),
        }

    def attachment(self) -> Iterator[bytes]:
        return self.job.rounds.attachment() if self.job.rounds else iter(())

    def describe(self) -> str:
        best, lower = self.job.best, self.job.bounds.lower
        return f"a solution of cost {best.cost}" if best else f"no solution below {lower}"
