"""The flags that commands share."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tremaux.cli import alarm
from tremaux.cli.output import Output
from tremaux.cli.search import Search
from tremaux.running.settings import MAX_WORKERS
from tremaux.search.choosing import ENGINES
from tremaux.support.deadline import Deadline

Command = Callable[..., None]

FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
AT_LEAST_0, AT_LEAST_1 = click.IntRange(min=0), click.IntRange(min=1)
AT_LEAST_0.name = AT_LEAST_1.name = "integer"  # or else "x is not a valid integer range"


def _timed(_: click.Context, __: click.Parameter, timeout: float | None) -> float | None:
    if timeout is not None:
        Deadline(timeout)  # which checks it
        alarm.start(timeout)
    return timeout


def _resumable(_: click.Context, __: click.Parameter, file: Path | None) -> Path | None:
    if str(file) == "-":
        raise click.BadParameter("it is read and written, so it must be a file")
    return file


def _cost(_: click.Context, __: click.Parameter, text: str | None) -> Any:
    """A number, or several with commas between them for a cost that is a tuple."""

    def number(word: str) -> float:
        with suppress(ValueError):
            return int(word)
        with suppress(ValueError):
            return float(word)
        raise click.BadParameter(f"{word.strip()!r} is not a number")

    if text is None:
        return None
    if "," not in text:
        return number(text)
    return tuple(map(number, text.strip("() ").removesuffix(",").split(",")))


json_flag = click.option("--json", is_flag=True, help="Print one JSON object a line.")
picture_flag = click.option("--picture", type=FILE, help="Draw the answer: a .svg or .png file.")
seed_flag = click.option("--seed", type=int, help="Make random choices repeatable.")
workers_flag = click.option(
    "--workers", type=click.IntRange(1, MAX_WORKERS), metavar="N", help="Default: every core."
)
timeout_flag = click.option(
    "--timeout", type=float, callback=_timed, metavar="SECONDS", help="Stop after this long."
)
checkpoint_flag = click.option(
    "--checkpoint", type=FILE, callback=_resumable, help="Save the work here, and resume from it."
)
decimal_flag = click.option(
    "--decimal", type=click.Choice(["point", "comma"]), help="Where the file does not show it."
)
sheet_flag = click.option("--sheet", metavar="NAME", help="Which sheet of a workbook to read.")
_output_flag = click.option("--output", "_file", type=FILE, help="Write the answer to a file.")

_SWITCHES = {
    "all": "Print every solution, one a line.",
    "count": "Print the number of solutions.",
    "tally": "Count the solutions of each cost.",
    "best": "Print the solution of least cost.",
    "profile": "Count the nodes and solutions at each depth.",
    "estimate": "Estimate the nodes, solutions and seconds of a count.",
    "shortest": "Print the solution with the fewest choices.",
}
_SEARCH_FLAGS = [
    click.option("--limit", type=AT_LEAST_0, metavar="K", help="Stop at K solutions."),
    click.option(
        "--sample", type=AT_LEAST_0, metavar="K", help="Print K uniform random solutions."
    ),
    click.option(
        "--upper-bound", callback=_cost, metavar="COST", help="Only solutions of at most this cost."
    ),
    workers_flag,
    click.option("--engine", type=click.Choice(ENGINES), default="auto", help="Default: auto."),
    click.option("--merge", is_flag=True, help="Explore equal states once."),
    seed_flag,
    timeout_flag,
    click.option("--max-depth", type=AT_LEAST_0, metavar="N", help="The deepest a search may go."),
    click.option("--max-memory", type=AT_LEAST_1, metavar="MIB", help="For distinct states."),
    click.option("--scratch", type=FOLDER, help="Where states go past --max-memory."),
    checkpoint_flag,
    click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    click.option("--device", type=click.Choice(["cpu", "cuda"]), help="Count on a GPU with cuda."),
    click.option("--trace", is_flag=True, help="Draw each step and retreat."),
]
_SEARCH_FIELDS = (
    *("limit", "sample", "workers", "engine", "merge", "seed", "max_depth"),
    *("max_memory", "scratch", "checkpoint", "cluster", "device", "trace", "upper_bound"),
)


def answer_flags(command: Command) -> Command:
    """Adds `--json` and `--output`, and passes them on as `output`."""

    @functools.wraps(command)
    def with_output(
        json: bool, _file: Path | None, picture: Path | None = None, **others: Any
    ) -> None:
        command(output=Output(json, _file, picture), **others)

    return json_flag(_output_flag(with_output))


def output_flags(command: Command) -> Command:
    """As `answer_flags`, with `--picture`."""
    return answer_flags(picture_flag(command))


def search_flags(**refused: str) -> Callable[[Command], Command]:
    """Adds the flags for the question, the run and the output, and passes them on as `search`.

    Each keyword names a question that the command cannot answer, and says why. `--help` omits it.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_search(output: Output, timeout: float | None, **flags: Any) -> None:
            # `run` alone has --cheapest, since no built-in problem gives its steps a cost.
            asked = [name for name in (*_SWITCHES, "cheapest") if flags.pop(name, False)]
            fields = {name: flags.pop(name) for name in _SEARCH_FIELDS}
            if (question := _question(asked, fields)) in refused:
                raise click.UsageError(f"--{question} does not apply: {refused[question]}")
            with Deadline(timeout) as deadline:
                command(search=Search(question, output, deadline, **fields), **flags)

        switches = [
            click.option(f"--{name}", is_flag=True, help=text, hidden=name in refused)
            for name, text in _SWITCHES.items()
        ]
        decorated = output_flags(with_search)
        for flag in reversed(switches + _SEARCH_FLAGS):
            decorated = flag(decorated)
        return decorated

    return decorate


def without_costs(reason: str) -> dict[str, str]:
    """What `search_flags` refuses for a problem that has no `cost` hook."""
    return {"best": reason, "tally": reason}


def _question(asked: list[str], fields: dict[str, Any]) -> str | None:
    if fields["sample"] is not None:
        asked.append("sample")
    question = one_question(asked)
    if fields["upper_bound"] is not None and question not in ("best", "cheapest"):
        raise click.UsageError("--upper-bound goes with --best or --cheapest")
    if fields["limit"] is None:
        return question
    if question not in (None, "all", "count"):
        raise click.UsageError(f"--limit goes with --all or --count, not with --{question}")
    return question or "all"


def one_question(asked: Sequence[str]) -> str | None:
    """The name of the only flag that asks something, if any does."""
    if len(asked) > 1:
        raise click.UsageError(f"ask one question: --{asked[0]} or --{asked[1]}")
    return asked[0] if asked else None
