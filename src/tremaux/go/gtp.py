"""The Go Text Protocol, version 2, as the engine's side speaks it."""

import inspect
import math
import random
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from tremaux.errors import InputError
from tremaux.go.board import Board, Position
from tremaux.go.grid import Size
from tremaux.go.records.record import read_sgf
from tremaux.go.rules import BLACK, WHITE, IllegalMove, colour_of, rule_set_named
from tremaux.go.scoring import Score, score

LONGEST_LINE = 2**16
_CONTROLS = re.compile(r"[\0-\x08\x0a-\x1f\x7f]")


class Failure(Exception):
    """A command failed, with this message, and changed nothing."""


class Player:
    """Answers GTP commands. It plays at random, but never into an eye of its own.

    >>> player = Player()
    >>> player.answer("1 play black D4"), player.answer("play white D4")
    ('=1 \\n\\n', '? illegal move\\n\\n')
    """

    def __init__(self, rules: str | None = None, seed: int | None = None) -> None:
        self.rule_set = rule_set_named(rules)
        self._marked: tuple[Position, list[str]] | None = None
        """The position that `loadsgf` last gave, and the stones that its record marks as dead."""
        self.board = self._new_board(19, 7.5)
        self.has_quit = False
        self._random = random.Random(seed)
        self._commands: dict[str, Callable[..., object]] = {
            name.removeprefix("do_"): getattr(self, name) for name in dir(self) if name[:3] == "do_"
        }

    def serve(self, requests: BinaryIO) -> Iterator[str]:
        """The response to each line, until `quit` or the end."""
        while not self.has_quit and (line := requests.readline(LONGEST_LINE)):
            if len(line) == LONGEST_LINE and not line.endswith(b"\n"):
                while (rest := requests.readline(LONGEST_LINE)) and not rest.endswith(b"\n"):
                    pass
                yield "? line too long\n\n"
            elif response := self.answer(line.decode("utf-8-sig", "replace")):
                yield response

    def answer(self, line: str) -> str:
        """The response to one line, or nothing if it has no command."""
        words = _CONTROLS.sub("", line).partition("#")[0].split()
        if not words:
            return ""
        number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
        try:
            result = self._run(*words or [""])
        except Failure as failure:
            return f"?{number} {failure}\n\n"
        return f"={number} {'' if result is None else result}\n\n"

    def _run(self, name: str, *args: str) -> object:
        if name not in self._commands:
            raise Failure("unknown command")
        try:
            inspect.signature(self._commands[name]).bind(*args)
        except TypeError:
            raise Failure("syntax error") from None
        try:
            return self._commands[name](*args)
        except IllegalMove:
            raise Failure("illegal move") from None
        except InputError:
            raise Failure("syntax error") from None

    def do_protocol_version(self) -> int:
        return 2

    def do_name(self) -> str:
        return "Tremaux"

    def do_version(self) -> str:
        from importlib.metadata import version

        return version("tremaux")

    def do_known_command(self, name: str) -> str:
        return str(name in self._commands).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._commands)

    def do_quit(self) -> None:
        self.has_quit = True

    def do_boardsize(self, size: str) -> None:
        self.do_rectangular_boardsize(size, size)

    def do_rectangular_boardsize(self, width: str, height: str) -> None:
        size = _integer(width), _integer(height)
        try:
            self.board = self._new_board(size, self.board.komi)
        except InputError:
            raise Failure("unacceptable size") from None

    def do_clear_board(self) -> None:
        self.board = self._new_board(self.board.size, self.board.komi)

    def do_komi(self, komi: str) -> None:
        self.board.komi = _number(komi)

    def do_play(self, colour: str, point: str) -> None:
        self.board.play(colour, point)

    def do_genmove(self, colour: str) -> str:
        point = self.do_reg_genmove(colour)
        self.board.play(colour, point)
        return point

    def do_reg_genmove(self, colour: str) -> str:
        board, colour = self.board, colour_of(colour)
        empty = board.names(board.position[0])
        self._random.shuffle(empty)
        return next((point for point in empty if self._is_sensible(colour, point)), "pass")

    def do_undo(self) -> None:
        if not self.board.history or self.board.history[-1][0] is None:
            raise Failure("cannot undo")
        self.board.undo()

    def do_fixed_handicap(self, count: str) -> str:
        return self._handicap(_integer(count), "invalid number of stones")

    def do_place_free_handicap(self, count: str) -> str:
        grid, stones = self.board.grid, _integer(count)
        if not 2 <= stones < grid.area:
            raise Failure("invalid number of stones")
        fixed = grid.handicap(min(stones, grid.most_handicap)) if grid.most_handicap else []
        others = [name for name in grid.names if name not in fixed]
        points = fixed + self._random.sample(others, stones - len(fixed))
        return self._handicap(points, "invalid number of stones")

    def do_set_free_handicap(self, *points: str) -> None:
        self._handicap(list(points), "bad vertex list")

    def do_loadsgf(self, path: str, move: str | None = None) -> str:
        before = math.inf if move is None else max(_integer(move) - 1, 0)
        try:
            if path == "-":  # that would swallow the commands
                raise Failure("cannot load file")
            record = read_sgf(path)[0]
            record.rule_set = self.rule_set or record.rule_set
            played = int(min(before, record.move_count))
            self.board, dead = record.board(played), record.dead(played)
            self._marked = self.board.position, dead
        except (InputError, OSError):
            raise Failure("cannot load file") from None
        return "black" if self.board.turn == BLACK else "white"

    def do_final_score(self) -> str:
        return str(self._score())

    def do_final_status_list(self, status: str) -> str:
        if status not in ("alive", "seki", "dead"):
            raise Failure("syntax error")
        stones, dead = self.board.stones(BLACK) + self.board.stones(WHITE), self._score().dead
        alive = [stone for stone in stones if stone not in dead]
        return " ".join({"alive": alive, "dead": dead, "seki": ()}[status])

    def do_showboard(self) -> str:
        return f"\n{self.board}"

    def do_list_stones(self, colour: str) -> str:
        return " ".join(self.board.stones(colour))

    def do_is_legal(self, colour: str, point: str) -> int:
        return int(self.board.is_legal(colour, point))

    def do_captures(self, colour: str) -> int:
        return self.board.captures[colour_of(colour)]

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        """A random move takes no time, so the clock is only checked for its syntax."""
        _number(main), _number(period), _integer(stones)

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        colour_of(colour), _number(seconds), _integer(stones)

    def _new_board(self, size: Size, komi: float) -> Board:
        return Board(size, komi, rules=self.rule_set, strict=False)

    def _score(self) -> Score:
        position, dead = self._marked or (None, [])
        return score(self.board, dead if position == self.board.position else ())

    def _is_sensible(self, colour: str, point: str) -> bool:
        if self.board.is_eye(colour, point) or not self.board.is_legal(colour, point):
            return False
        self.board.play(colour, point)
        survives = self.board[point] is not None
        self.board.undo()
        return survives

    def _handicap(self, stones: int | list[str], failure: str) -> str:
        if any(self.board.chains):
            raise Failure("board not empty")
        try:
            return " ".join(self.board.handicap(stones))
        except InputError:
            raise Failure(failure) from None


def _integer(word: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", word):
        raise Failure("syntax error")
    return int(word)


def _number(word: str) -> float:
    if not re.fullmatch(r"[-+]?(?:[0-9]{1,10}\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?", word):
        raise Failure("syntax error")
    return float(word)
