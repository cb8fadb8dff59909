"""Commands on one position."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tremaux.cli.commands.go.shared import rules_flag, tell_notes
from tremaux.cli.flags import (
    AT_LEAST_0,
    FILE,
    Command,
    answer_flags,
    output_flags,
    seed_flag,
    timeout_flag,
    workers_flag,
)
from tremaux.cli.output import Output
from tremaux.cli.refusals import protect, refuse
from tremaux.cli.status import not_found, note
from tremaux.errors import InputError
from tremaux.support.phrases import counted, printable

if TYPE_CHECKING:
    from tremaux.go import Board, Record, Score


def position_flags(command: Command) -> Command:
    """Adds the flags that choose a position of a file. Pass them on to `_position`."""
    move = click.option("--move", type=AT_LEAST_0, metavar="K", help="After move K, not the last.")
    game = click.option("--game", type=click.IntRange(min=1), metavar="N", help="Default: 1.")
    return move(game(rules_flag(command)))


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@position_flags
@click.option("--group", "point", metavar="POINT", help="Mark this group and its liberties.")
@click.option("--method", type=click.Choice(["dfs", "bfs", "kept"]), help="Default: dfs.")
@click.option("--trace", is_flag=True, help="List the group's search with its stack or queue.")
@output_flags
def show(point: str | None, method: str | None, trace: bool, output: Output, **source: Any) -> None:
    """Draw a position. FILE is a record, or a diagram as this command prints it.

    An illegal move of a record is played all the same, with a note.
    """
    from tremaux import go
    from tremaux.go import diagram
    from tremaux.go.records.mainline import MOST_NOTES

    if (trace or method) and not point:
        raise click.UsageError(f"--{'trace' if trace else 'method'} goes with --group")
    method = method or "dfs"
    board, record = _position(output, **source, force=True)
    for illegal in board.forced[:MOST_NOTES]:
        if record and illegal.number not in record.forced:
            note(printable(f"{record.file}: note: {illegal}. It is played all the same"))
    fields: dict[str, Any] = {"size": board.size, "move": board.move_count, "turn": board.turn}
    fields |= {"captures": _by_name(board.captures), "rows": board.rows()}
    fields["illegal"] = [illegal.number for illegal in board.forced]
    text, group = str(board), go.group(board, point, method) if point else None
    if group and point:
        liberties = sorted(group.liberties, key=board.grid.index)
        marks = {board.grid.index(liberty): "*" for liberty in liberties}
        text = f"{diagram.write(board.rows(), marks)}\n"
        text += f"{counted(len(group.order), 'stone')} ({method}): {' '.join(group.order)}\n"
        text += f"{counted(len(liberties), 'liberty', 'liberties')}: {' '.join(liberties)}"
        fields["group"] = {"colour": group.colour, "stones": group.order, "liberties": liberties}
    if trace and point:
        fields["visits"] = [vars(visit) for visit in go.visits(board, point, method)]
        for visit in fields["visits"]:
            pending = "stack" if method == "dfs" else "queue"
            text += f"\nvisit {visit['stone']:3}  {pending}: {' '.join(visit['pending'])}".rstrip()
    if record and not output.json:
        players = f"Black: {record.black or '?'}, White: {record.white or '?'}"
        note(printable(f"{players}, after move {board.move_count} of {record.move_count}"))
    output.show(text, fields)
    output.draw(lambda: go.picture(board, group))


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@position_flags
@click.option("--dead", multiple=True, metavar="POINTS", help="A stone of each dead group: D4,Q16.")
@click.option("--komi", type=float, help="Default: the record's, or 7.5 for a diagram.")
@output_flags
def score(dead: tuple[str, ...], komi: float | None, output: Output, **source: Any) -> None:
    """Score a game under its rules: by territory if Japanese or Korean, else by area.

    Stones count as alive, unless --dead names them or, without it, the record's TB and TW do.
    """
    from tremaux import go

    board, record = _position(output, **source)
    board.komi = board.komi if komi is None else go.Board(1, komi).komi
    marked = record.dead(source["move"]) if record and not dead else []
    result = go.score(board, marked or re.findall(r"[^\s,;]+", " ".join(dead)))
    remarks = _remarks(board, result, bool(marked))
    if record and record.result:
        remarks.append(printable(f"The record's own result is {record.result}."))
    points = f"Black {result.black}, White {result.white} and komi {result.komi:g}"
    if result.compensation:
        points += f", and {result.compensation} for the handicap"
    rules = f" ({board.rule_set} rules)" if board.rule_set else ""
    names = "black", "white", "komi", "compensation", "method", "winner", "dead"
    output.show(
        "\n".join([str(result), f"By {result.method}{rules}: {points}.", *remarks]),
        {"result": str(result), "rules": board.rule_set} | {n: getattr(result, n) for n in names},
    )
    for remark in remarks if output.json else ():
        note(remark)
    output.draw(lambda: go.picture(board, score=result))


def _remarks(board: "Board", result: "Score", is_marked: bool) -> list[str]:
    """What a score rests on."""
    from tremaux import go

    remarks = []
    if not is_marked:
        remarks.append("Stones left on the board count as alive, unless --dead names them.")
    if result.dead:
        remarks.append(f"Dead{', as the record marks' * is_marked}: {' '.join(result.dead)}")
    if not board.rule_set and board.move_count:
        japanese = board.copy()
        japanese.rule_set = "Japanese"
        other = go.score(japanese, result.dead)
        remarks.append(f"No rules are named. With --rules Japanese it is {other}.")
    return remarks


@click.command()
@click.argument("path", metavar="FILE", type=FILE)
@click.argument("point")
@position_flags
@click.option("--first", metavar="B|W", help="Default: a group in atari, else its attacker.")
@click.option(
    "--liberties",
    type=click.IntRange(2, 4),
    default=2,
    help="The group escapes with more than this. Default: 2; 3 and 4 also read nets.",
)
@timeout_flag
@output_flags
def ladder(
    point: str,
    first: str | None,
    liberties: int,
    timeout: float | None,
    output: Output,
    **source: Any,
) -> None:
    """Read whether the group at POINT is captured. The exit status is 1 if it escapes."""
    from tremaux import go

    board, _ = _position(output, **source)
    reading = go.capture(board, point, liberties, first, timeout)
    verdict = f"{point.upper()} {'is captured' if reading else 'escapes'}"
    line = ", ".join(map(str, reading.line))
    output.show(f"{verdict}: {line}" if line else verdict, vars(reading))
    output.draw(lambda: go.picture(board, line=reading.line))
    if not reading:
        not_found()


@click.command()
@click.argument("start", metavar="SIZE|FILE")
@position_flags
@click.option("--games", type=click.IntRange(min=1), default=10_000, help="Default: 10,000.")
@seed_flag
@workers_flag
@timeout_flag
@answer_flags
def playouts(
    start: str,
    games: int,
    seed: int | None,
    workers: int | None,
    timeout: float | None,
    output: Output,
    **source: Any,
) -> None:
    """Play random games from an empty board or from a position."""
    from tremaux import go

    is_size = re.fullmatch("[0-9]+([xX][0-9]+)?", start)
    if is_size:
        given = [f"--{name}" for name, value in source.items() if value is not None]
        refuse(given, "a size", "the games start from an empty board, under simple ko")
    board = go.Board(start) if is_size else _position(output, Path(start), **source)[0]
    played = go.playouts(board, games, seed, workers=workers, timeout=timeout)
    wins, margin, length = played.black_wins, played.margins.mean(), played.lengths.mean()
    output.show(
        f"Black wins {wins:.1%} of {counted(games, 'game')} with komi {board.komi:g}; "
        f"mean margin {margin:+.2f}, mean length {length:.1f}",
        {"games": games, "komi": board.komi, "black_wins": wins, "margin": margin}
        | {"length": length, "ownership": played.ownership},
    )


def _position(
    output: Output,
    path: Path,
    move: int | None,
    game: int | None,
    rules: str | None,
    force: bool = False,
) -> "tuple[Board, Record | None]":
    from tremaux.go import IllegalMove, read_position

    protect([path], output.file, output.picture)
    try:
        board, record = read_position(path, move, game, rules, force=force)
    except IllegalMove as illegal:
        raise InputError(
            f"{path}: {illegal}. The position before it is --move {illegal.number - 1}"
        ) from None
    if record:
        tell_notes(record)
    return board, record


def _by_name(counts: dict[str, int]) -> dict[str, int]:
    return {"black": counts["B"], "white": counts["W"]}
