import click

from tremaux.cli.flags import one_question, search_flags
from tremaux.cli.loading import load_problem, split
from tremaux.cli.output import View
from tremaux.cli.refusals import protect, refuse
from tremaux.cli.search import Search
from tremaux.cli.status import running_user_code
from tremaux.cli.sweep import Sweep, sweep_flag
from tremaux.questions import explain


@click.command(context_settings={"ignore_unknown_options": True})  # so that -3 is an argument
@click.argument("target", metavar="FILE.py[:CLASS]")
@click.argument("args", nargs=-1, metavar="[ARG]...")
@click.option(
    "--explain", "explains", is_flag=True, help="Say which engine runs the question, and why."
)
@click.option("--layers", is_flag=True, help="Count the distinct states at each distance.")
@sweep_flag
@search_flags()
def command(
    target: str,
    args: tuple[str, ...],
    explains: bool,
    layers: bool,
    sweep: Sweep | None,
    search: Search,
) -> None:
    """Search a problem of your own.

    Each ARG goes to the class: a Python literal, a word, or NAME=VALUE. If the file has one
    problem, CLASS may be left out.
    """
    if layers:
        search.question = one_question([*filter(None, [search.question]), "layers"])
    if explains and search.output.picture:
        raise click.UsageError("--explain has no picture")
    protect([split(target)[0]], search.output.file)
    if sweep:
        refuse(["--explain"] if explains else [], "--sweep", "it is no count")
        _sweep(sweep, target, args, search)
        return
    problem = load_problem(target, args)
    with running_user_code():
        if explains:
            question = "solutions" if search.question == "all" else search.question or "count"
            explanation = explain(problem, question, search.merge, max_depth=search.max_depth)
            search.output.show(str(explanation), vars(explanation))
        else:
            search.answer(problem, View())


def _sweep(sweep: Sweep, target: str, args: tuple[str, ...], search: Search) -> None:
    def answer(size: int, one: Search) -> None:
        # The file is run anew, so that nothing which one size leaves in it can affect the next.
        problem = load_problem(target, [*args, f"{sweep.name}={size}"])
        with running_user_code():
            one.answer(problem, View())

    given = [word for word in args if word.startswith(f"{sweep.name}=")]
    refuse(given, "--sweep", f"the sweep gives {sweep.name} its values")
    sweep.run(search, answer, list(args))
