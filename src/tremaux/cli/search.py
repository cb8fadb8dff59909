"""Answer the question that the shared flags ask, of any problem."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import click

from tremaux import questions
from tremaux.cli.listing import Listing
from tremaux.cli.output import Output, View, as_json, check_targets
from tremaux.cli.spelling import Spelling
from tremaux.cli.status import not_found, note
from tremaux.cli.trace import trace
from tremaux.errors import NoSolutions, Timeout
from tremaux.problem import Problem, Solution
from tremaux.running import complete
from tremaux.running.job import Job
from tremaux.running.progress import duration
from tremaux.search.options import checked_upper_bound, settings_of
from tremaux.search.tree.estimating import Estimate
from tremaux.search.tree.folds import Best, Collect
from tremaux.support.deadline import Deadline


@dataclass
class Search:
    """A command calls `answer`, or else finds its answer itself and calls another public method."""

    question: str | None
    """"all", "count", "tally" and so on, or None for the first solution."""
    output: Output
    deadline: Deadline
    limit: int | None = None
    sample: int | None = None
    workers: int | None = None
    engine: str = "auto"
    merge: bool = False
    seed: int | None = None
    max_depth: int | None = None
    max_memory: int | None = None
    scratch: Path | None = None
    checkpoint: Path | None = None
    cluster: str | None = None
    device: str | None = None
    trace: bool = False
    upper_bound: Any = None
    method: str | None = None

    @property
    def timeout(self) -> float | None:
        """What is left of `--timeout`, which reading the input has used too."""
        return self.deadline.left

    @property
    def options(self) -> questions.Options:
        """The flags for the run, as the keywords of a question."""
        return {
            "workers": self.workers,
            "engine": self.engine,
            "client": self._client,
            "timeout": self.timeout,
            "max_depth": self.max_depth,
            "checkpoint": self.checkpoint,
            "device": self.device,
            "max_memory": self.max_memory and self.max_memory * 2**20,
            "scratch": self.scratch,
            "progress": sys.stderr.isatty()
            and not (self.question == "all" and sys.stdout.isatty()),
        }

    @cached_property
    def _client(self) -> Any:
        if self.cluster is None:
            return None
        from tremaux.cli.cluster import client_of

        return client_of(self.cluster)

    def __post_init__(self) -> None:
        check_targets(self.checkpoint, self.output.file, self.output.picture)

    def answer(self, problem: Problem, view: View) -> None:
        if self.merge and self.question in ("all", "profile", "estimate"):
            raise click.UsageError(f"--merge does not go with --{self.question}")
        if self.trace:
            self._trace(problem)
        else:
            getattr(self, f"_{self.question or 'first'}")(problem, view)

    def show_one(self, solution: Solution | None, view: View, with_cost: bool = False) -> None:
        if solution is None:
            self.output.lines([])
            not_found("no solution")
        if self.output.json:
            cost = {"cost": solution.cost} if with_cost else {}
            self.output.lines([as_json({**view.record(solution), **cost})])
        else:
            self.output.lines(
                [view.text(solution), *([f"cost {solution.cost}"] if with_cost else [])]
            )
        self.output.draw(lambda: view.picture(solution))

    def show_many(self, batches: Iterable[Iterable[Solution]], view: View) -> None:
        """A line for each solution. The picture is of the first."""
        line, shown, spelling = self._line(view), 0, self._spelling(view)
        for batch in batches:
            paths = getattr(batch, "paths", ())
            if shown and spelling and (text := spelling.lines(paths)):
                self.output.write_ascii(text)
                shown += len(paths)
            elif solutions := list(batch):
                if not shown:
                    self.output.draw(partial(view.picture, solutions[0]))
                shown += self.output.lines(map(line, solutions))
        self.output.lines([])
        if not shown and 0 not in (self.limit, self.sample):
            not_found("no solution")

    def write_all(
        self, job: Job[Any, Any], line: Callable[[Any], str], spelling: Spelling | None = None
    ) -> None:
        """`--all` with `--checkpoint`, for any ordered job whose results are lists."""
        if self.output.file is None or str(self.output.file) == "-":
            raise click.UsageError(
                "--all with --checkpoint needs --output FILE, to resume writing it"
            )
        if self.output.picture:
            raise click.UsageError("--all with --checkpoint has no picture")
        with Listing(job, self.output.file, line, self.limit, spelling) as listing:
            listing.identity["output format"] = "JSON" if self.output.json else "text"
            complete(job, settings_of(self.options), listing)
        if not listing.lines and self.limit != 0:
            not_found("no solution")

    def _line(self, view: View) -> Callable[[Solution], str]:
        return (lambda found: as_json(view.record(found))) if self.output.json else view.line

    def _spelling(self, view: View) -> Spelling | None:
        return None if self.output.json else view.spelling

    def answer_count(self, counter: Callable[[], int]) -> None:
        """Print what `counter` returns, or on a timeout say how far it got."""
        if self.output.picture:
            raise click.UsageError("--count has no picture")
        with _noting_partial():
            count = counter()
        self.output.show(str(count), {"count": count})

    def answer_best(self, finder: Callable[[], Solution | None], view: View) -> None:
        """Print what `finder` returns, or on a timeout the best so far."""
        allowed = Best(checked_upper_bound(self.upper_bound)).allowed
        try:
            self.show_one(allowed(finder()), view, with_cost=True)
        except Timeout as timeout:
            if timeout.lower_bound is not None:
                note(f"no solution costs less than {timeout.lower_bound}")
            if allowed(timeout.partial) is not None:
                note("the best so far, which may not be the best of all:")
                self.show_one(timeout.partial, view, with_cost=True)
            raise

    def show_tally(self, counts: dict[Any, int]) -> None:
        self._table([{"cost": cost, "count": count} for cost, count in counts.items()])
        self._chart("cost", "solutions", counts)

    def _first(self, problem: Problem, view: View) -> None:
        self.show_one(questions.first(problem, self.merge, **self.options), view)

    def _all(self, problem: Problem, view: View) -> None:
        if self.checkpoint:
            walk = questions.walk_of(problem, Collect(self.limit), self.options)
            line, spelling = self._line(view), self._spelling(view)
            self.write_all(walk, lambda path: line(next(walk.solutions([path]))), spelling)
            return
        with closing(questions.batches(problem, self.limit, **self.options)) as batches:
            self.show_many(batches, view)

    def _count(self, problem: Problem, view: View) -> None:
        self.answer_count(
            lambda: questions.count(problem, self.merge, limit=self.limit, **self.options)
        )

    def _tally(self, problem: Problem, view: View) -> None:
        with _noting_partial():
            self.show_tally(questions.tally(problem, self.merge, **self.options))

    def _sample(self, problem: Problem, view: View) -> None:
        assert self.sample is not None
        try:
            drawn = questions.sample(problem, self.sample, self.seed, self.merge, **self.options)
        except NoSolutions as error:
            not_found(str(error))
        self.show_many([drawn], view)

    def _best(self, problem: Problem, view: View) -> None:
        best = partial(questions.best, problem, self.merge, upper_bound=self.upper_bound)
        self.answer_best(lambda: best(**self.options), view)

    def _cheapest(self, problem: Problem, view: View) -> None:
        cheapest = partial(questions.cheapest, problem, self.method or "auto", self.upper_bound)
        self.answer_best(lambda: cheapest(**self.options), view)

    def _shortest(self, problem: Problem, view: View) -> None:
        self.show_one(questions.shortest(problem, **self.options), view)

    def _profile(self, problem: Problem, view: View) -> None:
        profile = questions.profile(problem, **self.options)
        rows = enumerate(zip(profile.nodes, profile.solutions, strict=True))
        self._table([{"depth": d, "nodes": n, "solutions": s} for d, (n, s) in rows], heading=True)
        self.output.draw(profile._repr_svg_)

    def _layers(self, problem: Problem, view: View) -> None:
        with _noting_partial():
            layers = dict(enumerate(questions.layers(problem, **self.options)))
        self._table([{"distance": d, "states": n} for d, n in layers.items()], heading=True)
        self._chart("distance", "states", layers)

    def _estimate(self, problem: Problem, view: View) -> None:
        self.answer_estimate(lambda: questions.estimate(problem, self.seed, **self.options))

    def answer_estimate(self, estimator: Callable[[], Estimate]) -> None:
        if self.output.picture:
            raise click.UsageError("--estimate has no picture")
        estimate = estimator()
        lines = [
            f"{name:<10} {part.value:.4g}  (95%: {part.low:.4g} to {part.high:.4g})"
            for name, part in vars(estimate).items()
        ]
        if estimate.seconds.value >= 120:
            lines[-1] += f", about {duration(estimate.seconds.value)}"
        self.output.show("\n".join(lines), asdict(estimate))

    def _table(self, rows: list[dict[str, Any]], heading: bool = False) -> None:
        if self.output.json:
            self.output.lines(map(as_json, rows))
        else:
            cells = [*(rows[:1] if heading else []), *(row.values() for row in rows)]
            self.output.lines("\t".join(map(str, line)) for line in cells)

    def _chart(self, across: str, counted: str, counts: dict[Any, int]) -> None:
        if self.output.picture:
            from tremaux import charts

            self.output.draw(lambda: charts.bars(across, list(counts), {counted: counts.values()}))

    def _trace(self, problem: Problem) -> None:
        if self.question not in (None, "all"):
            raise click.UsageError(
                f"--trace goes with the first solution or --all, not --{self.question}"
            )
        if self.checkpoint or self.cluster or self.device == "cuda":
            raise click.UsageError("--trace runs here in Python: no --checkpoint, --cluster or GPU")
        limit = self.limit if self.question else 1
        if not trace(problem, limit, self.output, self.deadline, self.max_depth):
            not_found("no solution")


@contextmanager
def _noting_partial() -> Iterator[None]:
    """On stderr, since part of a count must not pass for the answer."""
    try:
        yield
    except Timeout as timeout:
        if timeout.partial is not None:
            note(f"found so far: {timeout.partial}")
        raise
