from pathlib import Path

import click

from tremaux.cli.flags import FILE, answer_flags
from tremaux.cli.output import Output
from tremaux.cli.refusals import protect
from tremaux.support import store
from tremaux.support.phrases import printable


@click.command()
@click.argument("file", type=FILE)
@answer_flags
def command(file: Path, output: Output) -> None:
    """Show what a checkpoint is, what is found, and the time left."""
    protect([file], output.file)
    with click.open_file(file, "rb") as stream:
        kind, version, content = store.parse(stream, file)
    summary = {"kind": kind, "format": version, **content.get("summary", {})}
    width = max(map(len, summary))
    shown = {
        key: f"{value:,}" if type(value) is int else str(value) for key, value in summary.items()
    }
    lines = (f"{key:<{width}}  {value}" for key, value in shown.items())
    output.show(
        "\n".join(map(printable, lines)), {key.replace(" ", "_"): v for key, v in summary.items()}
    )
