import sys

import click

from tremaux.cli.commands.go.counting import count
from tremaux.cli.commands.go.positions import ladder, playouts, score, show
from tremaux.cli.commands.go.records import check, convert, replay
from tremaux.cli.commands.go.shared import rules_flag
from tremaux.cli.flags import seed_flag


@click.group(commands=[check, convert, replay, count, ladder, playouts, score, show])
def command() -> None:
    """Go: check, show and score records; read ladders; speak GTP."""


@command.command()
@rules_flag
@seed_flag
def gtp(rules: str | None, seed: int | None) -> None:
    """Speak GTP 2 on stdin and stdout, for a Go GUI or a match runner."""
    from tremaux.go import Player

    for response in Player(rules, seed).serve(sys.stdin.buffer):
        click.echo(response, nl=False)
