from typing import Any

import click

from tremaux import functions
from tremaux.cli import calling
from tremaux.cli.flags import one_question, search_flags
from tremaux.cli.loading import bound, load_problem, load_target, make_problem, split
from tremaux.cli.output import View
from tremaux.cli.refusals import protect, refuse
from tremaux.cli.search import Search
from tremaux.cli.status import running_user_code
from tremaux.cli.sweep import Sweep, sweep_flag
from tremaux.problem import Problem
from tremaux.questions import explain
from tremaux.search.choosing import METHODS


@click.command(context_settings={"ignore_unknown_options": True})  # so that -3 is an argument
@click.argument("target", metavar="FILE.py[:NAME]")
@click.argument("args", nargs=-1, metavar="[ARG]...")
@click.option(
    "--explain", "explains", is_flag=True, help="Say which engine runs the question, and why."
)
@click.option("--layers", is_flag=True, help="Count the distinct states at each distance.")
@click.option(
    "--cheapest", is_flag=True, help="Print the solution with the least sum of step costs."
)
@click.option("--method", type=click.Choice(METHODS), help="For --cheapest. Default: auto.")
@sweep_flag
@search_flags()
def command(
    target: str,
    args: tuple[str, ...],
    explains: bool,
    layers: bool,
    method: str | None,
    sweep: Sweep | None,
    search: Search,
) -> None:
    """Search a problem of your own, or call a function.

    Each ARG goes to the class or the function: a Python literal, a word, or NAME=VALUE. If the
    file has one problem, NAME may be left out. For a function, --trace shows each call and return,
    and --picture draws the tree of calls.
    """
    if layers:
        search.question = one_question([*filter(None, [search.question]), "layers"])
    if method and search.question != "cheapest":
        raise click.UsageError("--method goes with --cheapest")
    search.method = method
    if explains and search.output.picture:
        raise click.UsageError("--explain has no picture")
    protect([split(target)[0]], search.output.file)
    if sweep:
        refuse(["--explain"] if explains else [], "--sweep", "it is no count")
        _sweep(sweep, target, args, search)
        return
    found = load_target(target, args)
    is_call = (
        search.question in (None, "all") and not search.merge and calling.is_plain_function(found)
    )
    problem = _call(found, args, explains, search) if is_call else make_problem(found, target, args)
    if problem is None:
        return
    with running_user_code():
        if explains:
            question = "solutions" if search.question == "all" else search.question or "count"
            explanation = explain(problem, question, search.merge, max_depth=search.max_depth)
            search.output.show(str(explanation), vars(explanation))
        else:
            search.answer(problem, View())


def _call(function: Any, args: tuple[str, ...], explains: bool, search: Search) -> Problem | None:
    flags: dict[str, object] = {"--cluster": search.cluster}
    flags |= {"--device": search.device, "--max-memory": search.max_memory}
    flags["--engine"] = None if search.engine == "auto" else search.engine
    refuse([flag for flag, value in flags.items() if value], "a function", "it is no Problem")
    arguments = bound(function, args)
    with running_user_code():
        if not explains:
            return calling.call(function, arguments, search)
        explanation = functions.explain(function, *arguments.args, **arguments.kwargs)
        search.output.show(str(explanation), vars(explanation))
        return None


def _sweep(sweep: Sweep, target: str, args: tuple[str, ...], search: Search) -> None:
    def answer(size: int, one: Search) -> None:
        # The file is run anew, so that nothing which one size leaves in it can affect the next.
        problem = load_problem(target, [*args, f"{sweep.name}={size}"])
        with running_user_code():
            one.answer(problem, View())

    given = [word for word in args if word.startswith(f"{sweep.name}=")]
    refuse(given, "--sweep", f"the sweep gives {sweep.name} its values")
    sweep.run(search, answer, list(args))
