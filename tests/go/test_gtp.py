import io
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tremaux.go import Player
from tremaux.go.gtp import LONGEST_LINE

GNUGO = shutil.which("gnugo", path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/games")


def talk(*lines, rules=None):
    requests = io.BytesIO("\n".join(lines).encode())
    return [response.rstrip() for response in Player(rules, seed=0).serve(requests)]


def test_the_required_commands():
    listed = talk("list_commands")[0].split()
    required = "protocol_version name version known_command list_commands quit boardsize"
    assert {*required.split(), "clear_board", "komi", "play", "genmove"} <= set(listed)
    assert talk("# hello", "", "7\tprotocol_version\r", "known_command x # y", "quit", "name") == [
        *("=7 2", "= false", "=")
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("dance", "unknown command"),
        ("play b", "syntax error"),
        ("play red A1", "syntax error"),
        ("play w D4", "illegal move"),
        ("play w Z25", "illegal move"),
        ("boardsize 26", "unacceptable size"),
        ("boardsize x", "syntax error"),
        ("komi nan", "syntax error"),
        ("fixed_handicap 2", "board not empty"),
        ("loadsgf no-such-file", "cannot load file"),
        pytest.param("x" * 3 * LONGEST_LINE, "line too long", id="long"),
    ],
)
def test_a_failed_command_changes_nothing(line, message):
    state = "showboard", "final_score"
    responses = talk("boardsize 9", "play b D4", *state, line, *state)
    assert responses[4] == f"? {message}" and responses[2:4] == responses[5:]


def test_handicap_undo_and_loadsgf(tmp_path):
    (file := tmp_path / "game.sgf").write_text("(;SZ[5];B[aa];W[bb];B[cc])")
    assert talk("fixed_handicap 2", "undo", "play w A1", "undo", "list_stones w") == [
        *("= D4 Q16", "? cannot undo", "=", "=", "=")
    ]
    assert len(set(talk("place_free_handicap 12")[0].split()[1:])) == 12
    assert talk(f"loadsgf {file} 2", "list_stones b", "list_stones w") == ["= white", "= A5", "="]


def test_loadsgf_keeps_the_chosen_rules_and_the_dead_stones(tmp_path):
    (file := tmp_path / "game.sgf").write_text("(;SZ[5:1]RU[Japanese]AB[ca]AW[aa];B[]TB[aa])")
    lines = f"loadsgf {file}", "final_score", "final_status_list dead", "final_status_list alive"
    assert talk(*lines)[1:] == ["= B+5", "= A1", "= C1"]
    file.write_text("(;SZ[5:1]RU[Japanese]AB[ca])")
    assert [talk(*lines, rules=rules)[1] for rules in (None, "Chinese")] == ["= B+4", "= B+5"]


def test_genmove_fills_no_eye():
    stones = [f"play b {point}" for point in ("A2", "B1", "B2", "B3", "C2")]
    assert talk("boardsize 3", *stones, "genmove b", "genmove w")[-2:] == ["= pass", "= pass"]


@contextmanager
def engine(*command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            response = " ".join(iter(lambda: process.stdout.readline().rstrip("\n"), ""))
            assert response.startswith("="), (line, response)
            return response[1:].upper().split()

        yield ask


@pytest.mark.skipif(not GNUGO, reason="needs Debian's gnugo")
def test_games_against_gnugo():
    with (
        engine(sys.executable, "-m", "tremaux", "go", "gtp", "--seed", "1") as ours,
        engine(
            GNUGO, "--mode", "gtp", "--level", "0", "--positional-superko", "--seed", "1"
        ) as gnu,
    ):

        def agree(line):
            assert sorted(ours(line)) == sorted(gnu(line)), line

        for size in *range(7, 12), *range(13, 20):  # on 12x12 GNU Go takes the fourth line
            for stones in range(2, 10 if size % 2 and size > 7 else 5):
                for line in f"boardsize {size}", "clear_board", f"fixed_handicap {stones}":
                    agree(line)
        for size, black, white in (7, ours, gnu), (7, gnu, ours), (9, ours, ours):
            agree(f"boardsize {size}")
            agree("clear_board")
            moves = []
            while moves[-2:] != ["PASS", "PASS"] and "RESIGN" not in moves:
                colour, mover = ("w", white) if len(moves) % 2 else ("b", black)
                moves += mover(f"genmove {colour}")
                (gnu if mover is ours else ours)(f"play {colour} {moves[-1]}")
                for line in "list_stones b", "list_stones w", "captures b", "captures w":
                    agree(line)
            assert len(moves) > 20
