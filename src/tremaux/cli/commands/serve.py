from typing import TYPE_CHECKING

import click

from tremaux.cli.calling import is_plain_function
from tremaux.cli.loading import bound, load_target, make_problem
from tremaux.cli.status import note
from tremaux.problem import Problem, require

if TYPE_CHECKING:
    from tremaux.web.query import Own


@click.command(context_settings={"ignore_unknown_options": True})  # so that -3 is an argument
@click.argument("target", metavar="[FILE.py:NAME", required=False)
@click.argument("args", nargs=-1, metavar="[ARG]...]")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    help="The port on 127.0.0.1; 0 takes any free one. Default: 8642.",
)
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(target: str | None, args: tuple[str, ...], port: int, no_browser: bool) -> None:
    """Watch a search and play the games in a browser.

    Name a problem or a recursive function of your own as for `tremaux run`.
    """
    import threading
    import webbrowser

    from tremaux import web

    own = _own(target, args) if target else None
    with web.listen(port) as listener:
        click.echo(web.address(listener))
        note("Serving the page at this address. Ctrl-C stops it.")
        if not no_browser:
            opening = [web.address(listener)]
            threading.Thread(target=webbrowser.open, args=opening, daemon=True).start()
        web.serve(listener, own)


def _own(target: str, args: tuple[str, ...]) -> "Own":
    from tremaux.web import caches, recording

    with caches.watched():
        found = load_target(target, args)
    is_call = is_plain_function(found)
    own = (
        recording.record(found, bound(found, args))
        if is_call
        else make_problem(found, target, args)
    )
    if isinstance(own, Problem):
        require(own, "candidates", "is_solution")
    return own
