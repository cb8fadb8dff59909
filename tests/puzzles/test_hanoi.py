import io
import itertools
import json
import random
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import tremaux
from tremaux.errors import InputError
from tremaux.puzzles import hanoi
from tremaux.puzzles.hanoi import Game, Hanoi, Towers, solve
from tremaux.puzzles.hanoi.picture import animation

FRAME_STEWART = {  # OEIS A007664 and A007665
    4: [1, 3, 5, 9, 13, 17, 25, 33, 41, 49, 65, 81, 97, 113, 129, 161, 193, 225, 257, 289],
    5: [1, 3, 5, 7, 11, 15, 19, 23, 27, 31, 39, 47, 55, 63, 71, 79, 87, 95, 103, 111],
}
SVG = "{http://www.w3.org/2000/svg}"


def replay(plan):
    """Play the plan by rules written here, and hold each of its views against that."""
    placed, moves = list(plan.start), list(plan)
    assert plan.after(0) == plan.start
    for k, (disc, source, target) in enumerate(moves, 1):
        assert placed.index(source) == disc - 1 and target not in placed[:disc]
        placed[disc - 1] = target
        assert plan.move(k) == plan.stack(k)[-1].move == (disc, source, target)
        assert plan.after(k) == tuple(placed)
    assert tuple(placed) == plan.goal and len(moves) == plan.length
    assert b"".join(plan.text()).decode().splitlines() == list(map(str, moves))


@pytest.mark.parametrize("n", range(11))
def test_every_method_gives_the_same_moves(n):
    assert list(hanoi.recursive(n)) == list(hanoi.iterative(n)) == list(solve(n))
    replay(solve(n))


def test_late_moves_of_many_discs_match_the_binary_formula():
    rng, plan = random.Random(0), solve(10_000)
    for k in (1, 2**9999, 2**10_000 - 1, rng.getrandbits(10_000)):
        source, target = ((k & k - 1) % 3, ((k | k - 1) + 1) % 3)
        pegs = (1, 3, 2)  # the formula takes an even tower to its peg 1
        assert plan.move(k) == ((k & -k).bit_length(), pegs[source], pegs[target])
        assert solve(start=plan.after(k)).length == plan.length - k


def test_the_stack_is_that_of_the_recursion():
    def stacks(n, source, target, spare, above=()):
        if n:
            stack = (*above, f"hanoi({n}, {source}, {target}, {spare})")
            yield from stacks(n - 1, source, spare, target, stack)
            yield stack
            yield from stacks(n - 1, spare, target, source, stack)

    for k, stack in enumerate(stacks(5, 1, 3, 2), 1):
        assert tuple(map(str, solve(5).stack(k))) == stack


def test_any_two_positions_are_joined_as_by_a_search():
    rng = random.Random(1)
    pairs = list(itertools.product(itertools.product((1, 2, 3), repeat=3), repeat=2))
    pairs += [[rng.choices((1, 2, 3), k=6) for _ in "ab"] for _ in range(25)]
    for start, goal in pairs:
        plan = solve(start=start, goal=goal)
        replay(plan)
        assert plan.length == len(tremaux.shortest(Hanoi(start, goal), engine="python").path)


@pytest.mark.parametrize("pegs", [4, 5])
def test_frame_stewart(pegs):
    plans = [solve(n, pegs=pegs) for n in range(1, 21)]
    assert [plan.length for plan in plans] == FRAME_STEWART[pegs]
    assert plans[-1].is_proved == (pegs == 4)
    for plan in plans:
        replay(plan)
    assert len(tremaux.shortest(Hanoi("1111", [pegs] * 4, pegs)).path) == plans[3].length


def test_more_pegs():
    replay(solve(40, pegs=12))
    replay(solve(start="1324", goal="4121", pegs=4))
    with pytest.raises(InputError, match="only whole towers"):
        solve(start="12" * 10, pegs=4)


@pytest.mark.parametrize(("discs", "pegs"), [(5, 3), (4, 4), (12, 4)])
def test_hints_finish_a_game_from_anywhere(discs, pegs, monkeypatch):
    monkeypatch.setattr(hanoi.solving, "MAX_SEARCHED", 4**4)
    game, rng = Game(discs, pegs=pegs), random.Random(2)
    while len(game.moves) < 20:
        move = rng.sample(range(1, pegs + 1), 2)
        if not game.towers.refusal(*move):
            game.move(*move)
    while (hint := game.hint()) and len(game.moves) < 200:
        game.move(hint.source, hint.target)
    assert game.is_solved
    while game.undo():
        pass
    assert game.towers.position == game.plan.start


@pytest.mark.parametrize(
    "text",
    [
        "1 -> 2\r\n1 -> 3\r\n\r\n2 -> 3",
        "Towers of Hanoi, 2 discs, 3 pegs\nA to B\nA→C # the big one\n(B, C)\nTotal moves: 3\n",
        "Move disk 1 from rod A to rod B\nMove disc 2 from 1 to 3\nmove disk 1 from peg B to peg C",
        "1. 1-2\n2) 1 => 3\nStep 3: 2 3",
        "12\n13\n23",
        "1. 12\n2. AC\n3: 2 3",
        "# 1 -> 3\n1,2\n1,3\n,\n2,3",
        'To;From;Disc\n2;1;1\n;;\n3;1;2\n"3";"2";1',
        "#,from,to\n1,1,2\n2,1,3\n3,2,3",
        '{"disc": 1, "from": 1, "to": 2}\n{"from": 1, "to": 3}\n{"from": 2, "to": 3}',
    ],
)
def test_moves_as_students_write_them(text):
    assert [move[:2] for move in hanoi.read_moves(text)] == [(1, 2), (1, 3), (2, 3)]


@pytest.mark.parametrize("line", ["1 ->", "1 <- 2", "move 1 ot 3", "1 -> 2 -> 3", "1 2, 1 3"])
def test_a_mistyped_move_is_not_skipped(line):
    with pytest.raises(InputError, match="line 2"):
        list(hanoi.read_moves(f"1 2\n{line}"))


@pytest.mark.parametrize("text", ["from,to\nNaN,2", "from,to\n#REF!,2", "Title\nmove 1 ot 3"])
def test_nor_is_a_mistyped_first_move(text):
    with pytest.raises(InputError, match="line 2"):
        list(hanoi.read_moves(text))


@pytest.mark.parametrize(
    ("moves", "status", "said"),
    [
        ("1 2\n1 3\n2 3", 0, "Solved in 3 moves, which is optimal."),
        ("1 2\n1 3\n2 1\n1 3", 0, "1 more than the optimal 3"),
        ("1 2\n\n1 2\n9 9", 1, "Move 2 on line 3, 1 -> 2, is illegal: disc 2 cannot go on"),
        ("2 3", 1, "peg 2 is empty"),
        ("1 4", 1, "there is no peg 4"),
        ("disc 2 from 1 to 3", 1, "the top disc of peg 1 is 1, not 2"),
        ("1 2", 1, "Not solved after 1 legal move: it needs 2 more moves."),
    ],
)
def test_check(run, tmp_path, moves, status, said):
    (tmp_path / "moves").write_text(moves)
    ran = run("hanoi", 2, "--check", tmp_path / "moves")
    assert ran.status == status and said in ran.out
    record = json.loads(run("hanoi", 2, "--check", tmp_path / "moves", "--json").out)
    assert record["solved"] == (status == 0)


def test_questions(run):
    assert run("hanoi", 64, "--length").out == "18446744073709551615\n"
    assert run("hanoi", 64, "--move", "2^63").out == "1 -> 3\n"
    assert run("hanoi", 3, "--after", 4).out == "223\n"
    assert run("hanoi", 3, "--stack", 2).lines == ["hanoi(3, 1, 3, 2)", "hanoi(2, 1, 2, 3)"]
    assert len(run("hanoi", "--from", 112, "--to", 221).lines) == 5
    assert json.loads(run("hanoi", 1, "--json").out) == {"disc": 1, "from": 1, "to": 3}
    assert "not proved" in run("hanoi", 9, "--pegs", 5).err
    assert run("hanoi", 9, "--pegs", 4).err == ""


@pytest.mark.parametrize("method", ["recursive", "iterative"])
def test_blocks_of_text_join_up(run, method):
    assert run("hanoi", 16).out == run("hanoi", 16, "--method", method).out


@pytest.mark.parametrize(
    "args",
    ["", "3 --move 8", "3 --move 0", "3 --from 11", "--from 14", "3 --pegs 2", "10000000000"],
)
def test_bad_input(run, args):
    ran = run("hanoi", *args.split())
    assert (ran.status, ran.out) == (2, "") and ran.err


@pytest.mark.parametrize("method", [[], ["--method", "recursive"]])
def test_an_endless_stream_starts_at_once_and_ends_quietly(method):
    command = [sys.executable, "-m", "tremaux", "hanoi", "10000", *method]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"1 -> 2\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_play(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("u\n1 3\n1 3\nundo\nhint\nwhat\n12\nac\n2 3\n"))
    out = run("hanoi", 2, "--play").out
    for said in ("no move to undo", "cannot go on the smaller", "Try 1 -> 2", "which is optimal"):
        assert said in out
    assert str(Towers("23")) in out


def test_the_animation_ends_with_the_tower_on_the_last_peg():
    def spots(document, path, read):
        return sorted(read(part) for part in ElementTree.fromstring(document).iter(SVG + path))

    ends = spots(animation(solve(3)), "animateTransform", lambda a: a.get("values").split(";")[-1])
    goal = spots(Towers("333")._repr_svg_(), "g", lambda g: g.get("transform")[10:-1])
    assert [list(map(float, end.split())) for end in ends] == [
        list(map(float, spot.split())) for spot in goal
    ]


def test_pictures(run, tmp_path):
    path = tmp_path / "towers.svg"
    assert run("hanoi", 3, "--picture", path).status == 0 and "animate" in path.read_text()
    assert run("hanoi", 64, "--after", 2**40, "--picture", path).status == 0
    assert run("hanoi", 64, "--picture", path).status == 2
    assert path.read_text().count("<g ") == 64


@pytest.mark.parametrize("method", [[], ["--method", "iterative"]])
def test_a_timeout_ends_a_listing_after_a_whole_move(run, method):
    ran = run("hanoi", 64, "--timeout", 0, *method)
    assert (ran.status, len(ran.lines[-1])) == (124, len("1 -> 3"))


@pytest.mark.parametrize(
    ("first", "status", "said"),
    [
        ("Enter number of disks: Move disk 1 from A to B", 0, ""),
        ("How many discs? 1 -> 2", 0, ""),
        ("Enter n: 2 Move disk 1 from A to B", 0, ""),
        ("Enter the number of disks: 12\nA to B", 0, "remark: line 1"),
        ("Hanoi with 2 disks from A to C\nA to B", 0, "remark: line 1"),
        ("Taking disk 1 from A to B", 2, "line 1: 'Taking"),
        ("Scheibe 1 von A nach B", 2, "line 1: 'Scheibe"),
        ("Solution: A to B", 2, "line 1: 'Solution"),
    ],
)
def test_a_first_move_is_never_passed_over(run, tmp_path, first, status, said):
    (tmp_path / "moves").write_text(f"{first}\nA to C\nB to C\n")
    ran = run("hanoi", 2, "--check", tmp_path / "moves")
    assert ran.status == status and said in ran.err


def test_moves_in_unknown_words_get_no_verdict(run, tmp_path):
    (tmp_path / "moves").write_text("first left, then right\n")
    ran = run("hanoi", 1, "--check", tmp_path / "moves")
    assert (ran.status, ran.out) == (2, "") and "line 1 is not one" in ran.err


@pytest.mark.parametrize("first", ["Enter n: 1 2", "How many discs? 2 A-B"])
def test_two_pegs_after_a_prompt_are_not_passed_over(first):
    with pytest.raises(InputError, match="line 1"):
        list(hanoi.read_moves(f"{first}\n1 3\n2 3\n"))
