import random
from dataclasses import replace

import pytest

import tremaux
from tremaux.puzzles.fleet import Fleet, Puzzle, deal, generate, parse_puzzles, read_puzzles, solve

SMALL = "ships 2,1\n< . . 2\n. . . 0\n. . . 1\n2 1 0\n"


def hint_at(board, cell):
    row, column = cell
    ship = next((ship for ship in board if cell in ship), None)
    if ship is None:
        return "~"
    beside = [(row, column + 1), (row, column - 1), (row + 1, column), (row - 1, column)]
    ends = [end for end, other in zip("<>^v", beside, strict=True) if other in ship]
    return ["o", "".join(ends), "+"][len(ends)]


def satisfies(board, puzzle):
    cells = set().union(*board)
    return all(
        total in (None, sum(cell[axis] == line for cell in cells))
        for axis, totals in enumerate([puzzle.rows, puzzle.columns])
        for line, total in enumerate(totals)
    ) and all(
        cell in cells if hint == "#" else hint == hint_at(board, cell)
        for cell, hint in puzzle.hints.items()
    )


@pytest.mark.parametrize("seed", range(80))
def test_solutions_are_those_of_brute_force(seed, small_fleet, as_sets):
    (fleet, boards), rng = small_fleet(seed), random.Random(seed)
    true = Puzzle.of(deal(fleet, seed=seed), rng.choices(fleet.cells, k=rng.randint(0, 2)))
    rows, columns = ([rng.choice([n, n, None]) for n in ns] for ns in (true.rows, true.columns))
    guess = {rng.choice(fleet.cells): rng.choice("###~~o<>^v+")}
    for puzzle in (
        true,
        Puzzle(fleet, tuple(rows), tuple(columns), guess),
        Puzzle(fleet, (None,) * fleet.height, tuple(columns), true.hints),
        Puzzle(fleet, true.rows[::-1], tuple(rng.sample(columns, len(columns)))),
    ):
        found = [as_sets(board) for board in solve(puzzle, None, engine="python")]
        assert len(found) == len(set(found))
        assert set(found) == {board for board in boards if satisfies(board, puzzle)}
        assert parse_puzzles(str(puzzle)) == [puzzle]


@pytest.mark.parametrize("seed", range(20))
def test_a_generated_puzzle_is_unique_and_needs_every_hint(seed, small_fleet):
    fleet, boards = small_fleet(seed)
    puzzle = generate(fleet, seed=seed)
    assert puzzle == generate(fleet, seed=seed)
    assert sum(satisfies(board, puzzle) for board in boards) == 1
    for cell in puzzle.hints:
        fewer = replace(puzzle, hints={c: h for c, h in puzzle.hints.items() if c != cell})
        assert sum(satisfies(board, fewer) for board in boards) > 1


def test_a_classic_puzzle_compiles_and_agrees_with_python(as_sets):
    puzzle = generate(seed=3, engine="native")
    (board,) = solve(puzzle, engine="native")
    assert solve(puzzle, engine="python") == [board]
    assert satisfies(as_sets(board), puzzle)


@pytest.mark.parametrize(
    "text",
    [
        "```\nships 2,1\n<,.,.,2.0\n.,.,.,0.0\n.,.,.,1.0\n2.0,1.0,0.0,\n```",
        "Puzzle 1 (easy)\n\nShips: 2, 1\n<.. 2\n\n... 0\n... 1\n210",
        "\ufeffSHIPS;2;1;\r\n<;.;.;2\r\n.;.;.;0\r\n.;.;.;1\r\n2;1;0;\r\n;;;\r\n",
        'ships 2 1\n"<"\t"."\t"."\t"2"\n... | 0\n...1\n2 1 0',
    ],
)
def test_files_as_people_save_them(text, tmp_path):
    (tmp_path / "p.txt").write_bytes(text.encode())
    assert read_puzzles(tmp_path / "p.txt") == parse_puzzles(SMALL)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("< . . 2", "x . . 2", "line 2: 'x' is no cell"),
        ("< . . 2", "x w . 2", "line 2: 'x' is no cell"),
        ("< . . 2", "< . . none", "line 2: a row must be"),
        (". . . 0", ". . 0", "line 3: this row has 2 cells"),
        (". . . 0", ". . .", "line 3: a row must be"),
        ("2 1 0", "2 1", "line 5: there are 3 columns"),
        ("2 1 0", "", "no line of column totals"),
        ("ships 2,1", "2 1 0", "line 1: the column totals go below"),
        ("ships 2,1", "ships 2,one", "line 1: .* is not a fleet"),
        (SMALL, "", "no puzzle"),
    ],
)
def test_a_bad_file_names_the_cause(old, new, cause):
    with pytest.raises(tremaux.InputError, match=cause):
        parse_puzzles(SMALL.replace(old, new))


def test_a_bad_puzzle_is_refused():
    fleet = Fleet((1,), 1, 1)
    for arguments in [((1, 0), (1,)), ((-1,), (1,)), ((1,), (1,), {(0, 0): "<>"})]:
        with pytest.raises(tremaux.InputError):
            Puzzle(fleet, *arguments)


@pytest.mark.parametrize("seed", range(12))
def test_a_spreadsheet_may_leave_unknown_cells_empty(seed):
    chance = random.Random(seed)
    width, separator = chance.randint(3, 5), ",;\t"[seed % 3]
    rows = [[*chance.choices("....~#", k=width), chance.choice("012?")] for _ in range(3)]
    rows.append([*chance.choices("012?", k=width), ""])
    dotted = "ships 2,1\n" + "\n".join(map(" ".join, rows))
    saved = "ships 2,1\n" + "\n".join(map(separator.join, rows)).replace(".", "")
    assert parse_puzzles(f"{saved}\n{saved}") == parse_puzzles(dotted) * 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<,,,2\n,,,\n,,,1\n2,1,0,", "line 2: is this a row"),
        (",,,\n<,,,2\n,,,1\n2,1,0,", "line 1: is this a row"),
        (",,,none\n<,,,2\n,,,1\n2,1,0,", "line 1: a row must be"),
        ("<,,,2\n,,,0\n,,,1\n2,,0,", "line 4: there are 3 columns, but 2"),
    ],
)
def test_an_empty_total_is_refused(text, cause):
    with pytest.raises(tremaux.InputError, match=cause):
        parse_puzzles(text, Fleet((2, 1)))
