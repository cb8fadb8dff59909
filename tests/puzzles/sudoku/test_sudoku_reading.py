import random
import re
import string

import openpyxl
import pytest

from tremaux import InputError
from tremaux.puzzles.sudoku import Grid, parse, read
from tremaux.puzzles.sudoku.grid import BOXES, DIGITS

LINE = "1.......2.9.4...5...6...7...5.9.3.......7.......85..4.7.....6...3...9.8...2.....1"
ROWS = [LINE[at : at + 9] for at in range(0, 81, 9)]
GRID = Grid(bytes(int(digit) for digit in LINE.replace(".", "0")))


def table(separator, blank="."):
    return "\n".join(separator.join(row).replace(".", blank) for row in ROWS)


@pytest.mark.parametrize(
    "text",
    [
        LINE,
        *(LINE.replace(".", blank) for blank in "0_-*x"),
        f"# the hardest\n\n  {LINE}  # rated 11.6\n",
        f"id,puzzle,solution\n17,{LINE},{'123456789' * 9}",
        f'"{LINE}";11.6',
        " ".join(LINE),
        "Grid 01\n" + table("", "0"),
        "My Sudoku collection\n" + table(" "),
        *(table(separator, blank) for separator in ",;\t" for blank in ("", "0")),
        "Puzzle,,,,,,,,\n" + table(",", "") + "\n,,,,,,,,",
        "\n".join(f"[{', '.join(row)}]," for row in ROWS).replace(".", "0"),
        table(",", "").replace("\n", ",\n") + ",",
        re.sub(r"[1-9]", r"\g<0>.0", table(",", "")),
        f"```\n{LINE}\n```",
        GRID.diagram(),
        f".-------.-------.\n{GRID.diagram()}\n'-------'-------'",
        GRID.diagram().replace("|", "│").replace("-", "─").replace("+", "┼"),
    ],
)
def test_ways_to_write_one_puzzle(text):
    assert parse(text) == [GRID]
    assert parse(f"{text}\n\n{text}") == [GRID, GRID]


@pytest.mark.parametrize("side", BOXES)
@pytest.mark.parametrize(
    "symbols",
    [DIGITS, tuple(string.ascii_uppercase), ("0", *DIGITS), tuple(map(str, range(1, 26)))],
)
def test_what_is_written_is_read(side, symbols):
    chance = random.Random(side)
    cells = [*range(side + 1), *chance.choices(range(side + 1), k=side * side - side - 1)]
    grid = Grid(bytes(cells), symbols if side > 9 else DIGITS)
    for text in (str(grid), grid.diagram(), str(grid).lower()):
        [read] = parse(text)
        assert (read, str(read)) == (grid, str(grid))


def test_lines_of_sixteen_are_small_puzzles_unless_they_make_a_large_one():
    assert [grid.side for grid in parse("1.....2..3.....4\n" * 16)] == [4] * 16
    assert [grid.side for grid in parse("1.....2..3.....9\n" * 16)] == [16]


def test_each_puzzle_knows_its_line():
    assert [grid.line for grid in parse(f"Title\n{LINE}\n\n{table('')}\n{LINE}")] == [2, 4, 13]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no sudoku"),
        (f"{LINE}\n{LINE[1:]}", "line 2: it has 80 cells"),
        (f"{LINE}\nab{LINE[2:]}", "line 2: 'a' is not in a 9 by 9"),
        (f"{LINE} {LINE}", "line 1: it has several puzzles"),
        ("\n".join(ROWS[:8]), "lines 1 to 8"),
        ("1.....2..3.....5", "'5' is not in a 4 by 4"),
        (table(",", "") + "\n,,,,,,,," * 9, "line 10: is it a row of blanks"),
        ("1.....2..3.....4\nab....2..3.....4", "line 2: 'a' is not in a 4 by 4"),
        ("1" * 20_000, "longer than"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        parse(text)


FULL = "".join(str((3 * r + r // 3 + c) % 9 + 1) for r in range(9) for c in range(9))


@pytest.mark.parametrize(
    ("puzzle", "cause"),
    [
        (FULL[3:40] + "0" * 41, "has 78 cells.*leading zeros"),
        (LINE[1:], "has 80 cells"),
        (LINE.replace("9", "O", 1), "'O' is not in"),
        ("4.56789E+77", "rounded"),
        ("", "empty field"),
    ],
)
def test_a_solution_is_not_taken_for_its_damaged_puzzle(puzzle, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        parse(f"puzzle,solution\n{puzzle},{FULL}")


@pytest.mark.parametrize("before", ["https://example.org/play?grid=", "http://example.org/#"])
def test_a_puzzle_in_a_web_address(before):
    assert parse(f"{LINE}\n{before}{LINE} // hard\n# {LINE}") == [GRID, GRID]


@pytest.mark.parametrize(
    ("separator", "word"), [(",", "NaN"), (" ", "None"), (";", "five"), (",", "#N/A")]
)
def test_a_row_with_a_word_in_it_is_named(separator, word):
    rows = [separator.join(row) for row in ROWS]
    rows[2] = rows[2].replace(".", word, 1)
    with pytest.raises(InputError, match=f"line 3: '{word}'"):
        parse("\n".join(rows))


def test_titles_are_reported():
    skipped = []
    assert parse(f"Monday\n{LINE}\n# a comment\nlost in the post", skipped=skipped) == [GRID]
    assert skipped == [1, 4]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in GRID.rows:
        book.active.append([digit or None for digit in row])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [GRID]


@pytest.mark.parametrize("blank", ["", "-", "*"])
@pytest.mark.parametrize("separator", ",\t")
def test_a_row_of_blanks_is_no_rule(separator, blank):
    text = "\n".join(separator.join(row) for row in ("12..", "....", "....", "...2"))
    assert parse(text.replace(".", blank)) == parse("12.............2")


@pytest.mark.parametrize("first", ["1243342143122134", "1.....2..3.....4"])
def test_a_second_small_puzzle_on_a_line_is_not_dropped(first):
    with pytest.raises(InputError, match="line 1: it has several puzzles"):
        parse(f"{first},1000000000000004")
