import base64
import itertools
import math
import random
import zlib

import pytest
import reference

import tremaux
from tremaux import InputError
from tremaux.puzzles import queens
from tremaux.search.hooks import Hooks
from tremaux.web.views import fleet, go, hanoi, search
from tremaux.web.views.go import records
from tremaux.web.views.search.cursor import Cursor, written


class Ragged(tremaux.Problem):
    """A random tree, whose state changes in place."""

    def __init__(self, seed):
        self.seed, self.extend_solutions = seed, seed % 2

    def luck(self, state, sides):
        return random.Random(f"{self.seed}{state}{sides}").randrange(sides)

    def start(self):
        return []

    def candidates(self, state):
        return range(self.luck(state, 6 - len(state)) if state else 3)

    def step(self, state, choice):
        state.append(choice)
        return state

    def undo(self, state, choice):
        assert state.pop() == choice

    def reject(self, state):
        return bool(state) and not self.luck(state, 9)

    def is_solution(self, state):
        return bool(state) and not self.luck(state, 7)


class Regular(tremaux.Problem):
    def __init__(self, width, depth):
        self.width, self.depth = width, depth

    def candidates(self, path):
        return range(self.width)

    def is_solution(self, path):
        return len(path) == self.depth


def settled(ask, view, own=None, **fields):
    answer = ask(view, own, **fields)
    while answer["next"]:
        answer = ask(view, own, **answer["position"], do=answer["next"])
    return answer


@pytest.mark.parametrize("seed", range(8))
def test_the_cursor_follows_the_engine_both_ways(seed):
    walk, cursor = list(reference.nodes(Ragged(seed))), Cursor(Hooks(Ragged(seed)))
    for move, nodes in (cursor.advance, walk), (cursor.back, walk[::-1]):
        for node in nodes:
            assert (cursor.trail(), cursor.verdict.name, cursor.state) == node
            assert move() == (node is not nodes[-1])


@pytest.mark.parametrize("seed", range(8))
def test_the_counts_on_the_page_are_the_engines(ask, seed):
    problem = Ragged(seed)
    verdicts = [verdict for _, verdict, _ in reference.nodes(problem)]
    steps = random.Random(seed).randrange(len(verdicts))
    progress = settled(ask, search, problem, by=steps)["progress"]
    assert (progress["seen"], progress["nodes"]) == (str(steps + 1), str(len(verdicts)))
    assert progress["found"] == str(verdicts[: steps + 1].count("SOLUTION"))
    assert progress["solutions"] == str(tremaux.count(problem, engine="python"))


def test_next_solution_meets_each_in_order(ask):
    answer, paths = ask(search, n=7), []
    while (answer := settled(ask, search, **answer["position"], do="solution"))["depth"] == 7:
        paths.append(tuple(int(row) - 1 for row in answer["path"]))
    assert answer["isLast"]
    assert paths == [solution.path for solution in tremaux.solutions(queens.problem(7))]


def test_an_estimate_is_near_the_truth(ask):
    root = settled(ask, search, n=12)["tree"]["root"]
    assert root["size"].startswith("~")
    assert 10 ** root["bulk"] == pytest.approx(856_189, rel=0.2)


def test_a_wide_node_shows_a_page_of_children(ask):
    root = settled(ask, search, Regular(10**18, 2), at=10**17 + 1)["tree"]["root"]
    assert (root["first"], len(root["children"]), root["size"]) == (str(10**17), 16, "~1e36")


def test_an_endless_tree_shows_its_last_levels(ask):
    answer = ask(search, Regular(1, -1), at=".".join("0" * 2000))
    assert (answer["depth"], answer["tree"]["above"]) == (2000, 1960)
    with pytest.raises(InputError, match="depth of 2,000"):
        ask(search, Regular(1, -1), **answer["position"], by=1)


def test_a_search_stops_where_a_hook_raises_and_can_go_round(ask):
    class Faulty(Regular):
        start, undo = Ragged.start, Ragged.undo

        def step(self, state, choice):
            state.append(choice)
            return state if state != [0, 1] else random.choice([])

    problem = Faulty(3, 3)
    assert settled(ask, search, problem, by=1)["progress"]["nodes"].startswith(">")
    for move in {"by": 30}, {"at": "0.0.2", "do": "solution"}:
        answer = ask(search, problem, **move)
        assert (answer["kind"], answer["path"]) == ("raised", ["0", "1"])
        assert answer["fault"].startswith("IndexError in step (test_views.py, line ")
    assert ask(search, problem, **answer["position"], by=1)["text"] == "[0, 2]"


def failing(hook, at, outcome):
    """`Regular(2, 2)` with a list for its state, but `hook` gives `outcome()` in the state `at`."""

    class Failing(Regular):
        start, step, undo = Ragged.start, Ragged.step, Ragged.undo

        def cost(self, state):
            return 0

    def replacement(self, *args):
        is_there = not args or args[0] == at
        return outcome() if is_there else getattr(Failing, hook)(self, *args)

    return type("Broken", (Failing,), {hook: replacement})(2, 2)


def boom():
    raise KeyError("boom")


@pytest.mark.parametrize(
    ("hook", "state", "outcome", "at", "text", "words"),
    [
        ("start", None, boom, "", "There is no state.", "KeyError in boom"),
        ("start", None, lambda: None, "", "There is no state.", "Broken.start returned None"),
        ("is_solution", [], boom, "", "[]", "called from replacement: 'boom'"),
        ("reject", [0, 1], boom, "0.1", "[0, 1]", "KeyError"),
        ("candidates", [1], lambda: None, "1", "[1]", "Broken.candidates returned None"),
        ("candidates", [1], itertools.count, "1", "[1]", "Broken.candidates gave over 5,000,000"),
        ("step", [1], lambda: None, "1.0", "[1]", "Broken.step returned None"),
        ("undo", [0, 1], boom, "0.1", "[0, 1]", "KeyError"),
        ("undo", [0], boom, "0", "[0]", "KeyError"),
    ],
)
def test_a_hook_that_fails_marks_its_node(ask, hook, state, outcome, at, text, words):
    answer = ask(search, failing(hook, state, outcome), by=99)
    assert (answer["position"]["at"], answer["kind"], answer["text"]) == (at, "raised", text)
    assert words in answer["fault"]
    node = answer["tree"]["root"]
    for index in filter(None, at.split(".")):
        node = node["children"][int(index)]
    assert node["kind"] == "raised"


@pytest.mark.parametrize(
    ("hook", "result", "words"),
    [
        ("draw", None, "draw returned None"),
        ("draw", "<svg><circle r=3></svg>", "draw returned SVG that is not valid"),
        ("draw", "<?xml version='1.0'?><html/>", "draw returned XML that is not SVG"),
        ("cost", None, "cost returned None"),
    ],
)
def test_a_bad_picture_or_cost_is_named(ask, hook, result, words):
    answer = ask(search, failing(hook, [1, 0], lambda: result), at="1.0")
    assert (answer["kind"], answer["text"]) == ("solution", "[1, 0]")
    assert words in answer["fault"]


class Rising(tremaux.Problem):
    """Three rising numbers. A node has up to 40 children, whose subtrees differ in size."""

    def candidates(self, path):
        return range(path[-1] + 1 if path else 0, 40)

    def is_solution(self, path):
        return len(path) == 3


def test_what_has_been_searched_is_counted_exactly(ask):
    nodes, chance = list(reference.nodes(Rising())), random.Random(1)

    def check(answer, k):
        found = sum(verdict == "SOLUTION" for _, verdict, _ in nodes[: k + 1])
        assert answer["position"]["at"] == written(nodes[k][0])
        assert [answer["progress"][name] for name in ("seen", "found")] == [
            f"{k + 1:,}",
            f"{found:,}",
        ]

    problem, k = Rising(), chance.randrange(8000, 9000)
    check(answer := settled(ask, search, problem, at=written(nodes[k][0])), k)
    for _ in range(20):
        k += (steps := chance.randint(-50, 50))
        check(answer := ask(search, problem, **answer["position"], by=steps), k)
    while not answer["isLast"]:
        answer = ask(search, problem, **answer["position"], by=10**6)
    check(answer, len(nodes) - 1)
    assert answer["progress"]["solutions"] == f"{math.comb(40, 3):,}"


@pytest.mark.parametrize("text", ["2^63", "2**64-1", "1_000", "1,000,000", " 7 "])
def test_a_move_is_read_as_the_command_reads_it(ask, run, text):
    move = ask(hanoi, discs=64, mode="recursive", k=text)["move"]
    assert run("hanoi", 64, "--move", text).out == f"{move['source']} -> {move['target']}\n"


def test_a_cost_shows_and_a_draw_may_need_a_whole_solution(ask):
    class Pair(Regular):
        def cost(self, path):
            return sum(path) / 2

        def draw(self, path):
            return f"{path[0]} and {path[1]}"

    answer = ask(search, Pair(4, 2), at="1")
    assert (answer["text"], answer["fault"][:18]) == ("(1,)", "IndexError in draw")
    answer = ask(search, Pair(4, 2), at="1.2")
    assert (answer["text"], answer["cost"]) == ("1 and 2", "1.5")


def test_the_computer_beats_a_player_who_sweeps(ask):
    answer = ask(fleet, seed=5, odds="off")
    cells = iter([column + row for row in answer["rows"] for column in answer["columns"]])
    while not answer["winner"]:
        assert all(ship["isSunk"] for ship in answer["enemy"]["ships"])
        answer = ask(fleet, **answer["position"], do="fire", cell=next(cells))
    assert (answer["winner"], len(answer["enemy"]["ships"])) == ("computer", 5)


def test_a_collection_opens_past_a_bad_game_and_an_illegal_move(ask):
    sgf = records.packed(b"(;GM[2];B[aa])(;SZ[5]C[root];B[aa];C[one];W[aa];B[bb])")
    assert ask(go, sgf=sgf, move=1)["record"]["comment"] == "one"
    answer = ask(go, sgf=sgf, move=3)
    assert (answer["position"]["game"], answer["stones"]) == ("2", {"A5": "W", "B4": "B"})
    illegal, unread = answer["record"]["notes"]
    assert "move 2, W A5, is illegal" in illegal
    assert unread == "game 1 of this file cannot be read"
    with pytest.raises(InputError, match=r"game 1 cannot be read: GM\[2\]"):
        ask(go, sgf=sgf, game=1)


@pytest.mark.parametrize(("rules", "points"), [("Japanese", (5, 10.5)), ("Chinese", (10, 15.5))])
def test_go_is_scored_by_its_rules(ask, rules, points):
    walls = ".".join(f"B{row}.C{row}" for row in range(1, 6))
    score = ask(go, size=5, komi=0.5, rules=rules, moves=walls, tool="score")["score"]
    assert (score["black"], score["whiteInAll"]) == points


def test_a_records_dead_stones_are_marked_until_the_user_lifts_them(ask):
    answer = ask(go, sgf=records.packed(b"(;SZ[3]AB[ba:bc]AW[aa]TB[aa])"), tool="score")
    assert answer["score"]["dead"] == ("A3",)
    answer = ask(go, **answer["position"], do="mark", click="A3")
    assert ask(go, **answer["position"])["score"]["dead"] == ()


def test_a_link_that_unpacks_to_too_much_is_refused(ask):
    with pytest.raises(InputError, match="up to 1 MiB"):
        ask(go, sgf=base64.urlsafe_b64encode(zlib.compress(bytes(2**22))).decode())


FIELDS = {
    search: "problem n puzzle at open by do",
    hanoi: "discs mode moves move k by do",
    go: "size rules komi handicap sgf game move moves tool point k dead click file do",
    fleet: "seed yours theirs cell do",
}
VALUES = [
    *["0", "1", "3", "-1", "1e9", "nan", ".", "-", "0.0", "12.23", "9" * 5000, "é", "\ud800", "\0"],
    *["a1", "A1", "a1.a1", "z99", "pass", "sudoku", "subsets", "recursive", "move", "undo"],
    *["hint", "play", "mark", "open", "group", "ladder", "score", "fire"],
]


@pytest.mark.parametrize("view", FIELDS, ids=lambda view: view.__name__)
def test_any_request_is_answered_or_refused_and_positions_are_stable(ask, view):
    chance, answered = random.Random(1), 0
    for _ in range(400):
        names = chance.sample(FIELDS[view].split(), chance.randint(1, 3))
        try:
            position = ask(view, **{name: chance.choice(VALUES) for name in names})["position"]
        except InputError:
            continue
        assert ask(view, **position)["position"] == position
        answered += 1
    assert answered > 10
