import json
from xml.etree import ElementTree

import numpy as np
import pytest

from tremaux import go

LADDER = "(;SZ[9]KM[0.5]PB[A]PW[B]RE[B+R];B[cf];W[df];B[dg];W[];B[eg])"


@pytest.fixture
def game(tmp_path):
    (path := tmp_path / "game.sgf").write_text(LADDER)
    return path


def test_check_reports_every_game_and_goes_on(run, tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "a.sgf").write_text("not a record")
    (tmp_path / "b.txt").write_text("not looked at")
    (tmp_path / "deep" / "c.SGF").write_text("(;SZ[2:3]PB[é]KM[750];B[aa];W[ab];B[];W[ba];B[aa])")
    ran = run("go", "check", tmp_path, tmp_path / "missing.sgf", "--json")
    first, second, third = map(json.loads, ran.lines)
    assert ran.status == 1 and "3 games: 0 legal, 1 illegal, 2 unreadable" in ran.err
    assert "no SGF game" in first["error"] and "No such file" in third["error"]
    assert second == {
        "file": str(tmp_path / "deep" / "c.SGF"),
        "game": 1,
        "black": "é",
        "white": None,
        "size": [2, 3],
        "komi": 7.5,
        "moves": 5,
        "captures": {"black": 0, "white": 1},
        "illegal": {"move": 5, "reason": "suicide", "colour": "B", "point": "A3"},
        "notes": ["KM[750] is read as 7.5"],
        "error": None,
    }


def test_check_as_text(run, game, tmp_path):
    assert run("go", "check", game).status == 0
    (odd := tmp_path / "\x1b[2J.sgf").write_text(
        "(;SZ[2];B[aa];W[ba];B[ab];W[];B[bb])".replace("B[bb]", "B[aa]")
    )
    ran = run("go", "check", odd)
    assert "move 5, B A2, is illegal: the point is occupied" in ran.out and "\x1b" not in ran.out
    (tmp_path / "empty").mkdir()
    assert "has no .sgf" in run("go", "check", tmp_path / "empty").out


def test_rules_override_the_record(run, game):
    game.write_text("(;SZ[3:2]AB[aa]AW[ab][bb][ca];B[ba])")
    assert [run("go", "check", game, "--rules", r).status for r in ("aga", "nz", "x")] == [1, 0, 2]


def test_show_reads_its_own_diagram(run, game, tmp_path):
    diagram = tmp_path / "position.txt"
    run("go", "show", game, "--move", 2, "--output", diagram)
    assert go.Board.from_diagram(diagram.read_text()).stones("W") == ["D4"]
    assert run("go", "show", diagram).out == diagram.read_text()


def test_show_a_group(run, game):
    ran = run("go", "show", game, "--group", "d3", "--method", "bfs", "--trace")
    assert ran.lines[-4:] == [
        "2 stones (bfs): D3 E3",
        "5 liberties: E4 C3 F3 D2 E2",
        "visit D3   queue: E3",
        "visit E3   queue:",
    ]


def test_score(run, game):
    ran = run("go", "score", game)
    assert ran.lines[0] == "B+1.5" and "count as alive" in ran.out
    ran = run("go", "score", game, "--dead", "D4", "--komi", 0, "--json")
    assert json.loads(ran.out)["result"] == "B+81"


def test_score_follows_the_record(run, game):
    game.write_text("(;SZ[5]RU[Korean]AB[ca:ce]AW[da:de];W[ab];B[];W[]TB[aa:be]TW[ea:ee])")
    flags = [], ["--rules", "aga"], ["--dead", ""], ["--move", 1]
    assert [run("go", "score", game, *f).lines[0] for f in flags] == ["B+6", "B+5", "W+5", "W+5"]


def test_an_illegal_move_is_shown_but_not_scored(run, game):
    game.write_text("(;SZ[2];B[aa];W[aa];B[zz];W[bb])")
    ran = run("go", "show", game, "--json")
    assert ran.status == 0 and "move 2, W A2, is illegal" in ran.err
    assert [json.loads(ran.out)[key] for key in ("rows", "illegal")] == [["O.", ".O"], [2, 3]]
    assert run("go", "score", game).status == 2


def test_ladder(run, game):
    ran = run("go", "ladder", game, "D4")
    assert ran.status == 0 and ran.out.startswith("D4 is captured: B D5, W E4, B F4")
    ran = run("go", "ladder", game, "D4", "--first", "W", "--json")
    assert ran.status == 1 and json.loads(ran.out)["captured"] is False


@pytest.mark.parametrize(
    ("command", "stones"), [("show", 4), ("show --group D3", 4), ("score", 4), ("ladder D4", 20)]
)
def test_pictures(run, game, tmp_path, command, stones):
    name, *more = command.split()
    run("go", name, game, *more, "--picture", tmp_path / "board.svg")
    circles = ElementTree.parse(tmp_path / "board.svg").findall("{*}circle")
    assert sum(circle.get("r") == "15" for circle in circles) >= stones


def test_count(run):
    assert run("go", "count", "4x4").out == "24318165\n"
    assert run("go", "count", "2x1", "--all").lines == ["..", ".X", ".O", "X.", "O."]


def test_batches(run, game, tmp_path):
    played = json.loads(run("go", "playouts", game, "--games", 500, "--seed", 1, "--json").out)
    assert played["black_wins"] > 0.5 and np.shape(played["ownership"]) == (9, 9)
    run("go", "replay", game, "--output", tmp_path / "games.npz")
    assert np.load(tmp_path / "games.npz")["boards"].shape == (5, 9, 9)
    records = go.parse_sgf(run("go", "convert", game, game).out)
    assert [record.tree for record in records] == [go.read_sgf(game)[0].tree] * 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("show {} --move 6", "has 5 moves"),
        ("show {} --game 2", "no game 2"),
        ("show {} --group A1", "no stone at A1"),
        ("score {} --dead Z9", "not a point of the 9x9"),
        ("ladder {} D4 --first red", "not a colour"),
        ("count 26", "1 to 25"),
        ("check {0} --output {0}", "overwritten"),
        ("show {0} --output {0}", "overwritten"),
        ("convert {0} --output {0}", "overwritten"),
    ],
)
def test_bad_input(run, game, command, cause):
    ran = run("go", *(word.format(game) for word in command.split()))
    assert ran.status == 2 and cause in ran.err and game.read_text() == LADDER


def test_what_would_be_ignored_is_refused(run, tmp_path):
    assert "--move" in run("go", "playouts", 9, "--move", 3).err
    assert "has no .sgf" in run("go", "convert", tmp_path).err
