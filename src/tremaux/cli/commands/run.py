import click

from tremaux.cli.flags import one_question, search_flags
from tremaux.cli.loading import load_problem, split
from tremaux.cli.output import View
from tremaux.cli.refusals import protect
from tremaux.cli.search import Search
from tremaux.cli.status import running_user_code
from tremaux.questions import explain


@click.command(context_settings={"ignore_unknown_options": True})  # so that -3 is an argument
@click.argument("target", metavar="FILE.py[:CLASS]")
@click.argument("args", nargs=-1, metavar="[ARG]...")
@click.option(
    "--explain", "explains", is_flag=True, help="Say which engine runs the question, and why."
)
@click.option("--layers", is_flag=True, help="Count the distinct states at each distance.")
@search_flags()
def command(
    target: str, args: tuple[str, ...], explains: bool, layers: bool, search: Search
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
    problem = load_problem(target, args)
    with running_user_code():
        if explains:
            question = "solutions" if search.question == "all" else search.question or "count"
            explanation = explain(problem, question, search.merge, max_depth=search.max_depth)
            search.output.show(str(explanation), vars(explanation))
        else:
            search.answer(problem, View())
