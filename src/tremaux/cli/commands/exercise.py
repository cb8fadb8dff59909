import csv
import re
from collections.abc import Iterator
from pathlib import Path

import click

from tremaux.cli.flags import FILE, answer_flags
from tremaux.cli.output import Output
from tremaux.cli.refusals import protect
from tremaux.cli.status import not_found
from tremaux.errors import InputError
from tremaux.puzzles import exercises
from tremaux.textfile import read_text

LARGEST = 2**24
PUNCTUATION = str.maketrans("", "", ',;"')
QUOTED = re.compile('"[^"]*"')

file_flag = click.option("--file", type=FILE, help="Read them from a file, one a line.")


@click.group()
def command() -> None:
    """Three contest exercises: dice, buses and a robot."""


@command.command()
@click.argument("rounds", nargs=-1)
@click.option("--top", type=int, required=True, help="The face that the die shows at first.")
@click.option("--target", "--limit", "limit", type=int, required=True, help="The score to reach.")
@file_flag
@answer_flags
def dice_race(
    rounds: tuple[str, ...], top: int, limit: int, file: Path | None, output: Output
) -> None:
    """The round in which each player's score reaches a target, or 0.

    Each of the ROUNDS has a coin for each player, such as hth. A player tips the die onto its
    highest side face on h, or its lowest on t, and scores that face.
    """
    coins = _text(rounds, file, output, "rounds").translate(PUNCTUATION).split("\n")
    reached = exercises.dice_race(top, filter(str.strip, coins), limit)
    output.show(" ".join(map(str, reached)), {"rounds": reached})


@command.command()
@click.argument("lines", nargs=-1)
@click.option("--from", "--start", "start", required=True, metavar="STOP", help="Where to get on.")
@click.option("--to", "--end", "end", required=True, metavar="STOP", help="Where to get off.")
@file_flag
@answer_flags
def direct_ride(
    lines: tuple[str, ...], start: str, end: str, file: Path | None, output: Output
) -> None:
    """The fewest stops between two stops on a single bus line.

    Each of the LINES lists its stops, such as 1,2,3 or "Old Town, Park, Zoo".
    """
    every_line = map(_stops, _text(lines, file, output, "lines").split("\n"))
    stops = exercises.direct_ride(every_line, _name(start), _name(end))
    output.show("none" if stops is None else str(stops), {"stops": stops})
    if stops is None:
        not_found("no single line has both stops")


@command.command()
@click.argument("route", nargs=-1)
@click.option("--repeats", is_flag=True, help="Count every repeat, not each segment once.")
@click.option("--file", type=FILE, help="Read the route from a file.")
@answer_flags
def retraced_segments(
    route: tuple[str, ...], repeats: bool, file: Path | None, output: Output
) -> None:
    """How many unit segments a ROUTE of N, E, S and W walks more than once."""
    headings = _text(route, file, output, "route").translate(PUNCTUATION)
    count = exercises.retraced_segments(headings, repeats)
    output.show(str(count), {"count": count})


def _text(given: tuple[str, ...], file: Path | None, output: Output, what: str) -> str:
    """The file, or the arguments as its lines."""
    protect([file], output.file)
    if bool(given) == bool(file):
        raise click.UsageError(f"give the {what} either as arguments or with --file")
    return read_text(file or "-", LARGEST) if file or given == ("-",) else "\n".join(given)


def _stops(line: str) -> Iterator[str]:
    """Between commas, semicolons or tabs, or else spaces. Quotes keep a name whole."""
    delimiter = next((mark for mark in "\t;," if mark in QUOTED.sub("", line)), " ")
    try:
        [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{line[:40]!r} is not a list of stops: {error}") from None
    return filter(None, map(_name, cells))


def _name(text: str) -> str:
    return " ".join(text.replace('"', "").casefold().split())
