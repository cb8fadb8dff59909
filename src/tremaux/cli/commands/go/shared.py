"""What several of the Go commands need."""

from typing import TYPE_CHECKING

import click

from tremaux.cli.status import note
from tremaux.support.phrases import printable

if TYPE_CHECKING:
    from tremaux.go import Record

rules_flag = click.option(
    "--rules", metavar="NAME", help="Chinese, Japanese, AGA, NZ, Ing, Tromp-Taylor, ..."
)


def tell_notes(record: "Record") -> None:
    for text in record.notes:
        note(printable(f"{record.file}: note: {text}"))
