import numpy as np
import pytest

import tremaux
from examples import polyominoes
from tremaux.puzzles.cover import Cover


def solved(cover):
    return sorted(cover.chosen(solution) for solution in tremaux.solutions(cover.problem()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a\na\na\n", [["a"], ["a"]]),
        ("a b\na\n", []),
        ("a b", []),
        ("a | x\na", [["a"]]),
        ("a b\na b\nb\n", [["a b"]]),
        ("\n | note\nété  b\n\n\tb   été\n|x\n", [["b été"]]),
        ("a b | x\na x:red\nb x:red\nb x:blue\nb x", [["a x:red", "b x:red"]]),
        ("a b | x\na x\nb x", []),
        ("2|a 0:1|b\na\na b\nb", [["a", "a b"]]),
        ("0|a b\na b\nb", [["b"]]),
    ],
)
def test_dlx_text(text, expected):
    assert solved(Cover.parse(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\n\na a", "line 3: the item 'a' is in the option twice"),
        ("a | x\na x:1 x:2", "line 2: the item 'x' is in the option twice"),
        ("a\nb", "line 2: 'b' is not among the items"),
        ("a\na:1", "line 2: 'a' is a primary item"),
        ("a | x\na x:", "line 2: 'x:' lacks a colour"),
        ("| note\na a", "line 2: the item 'a' is listed twice"),
        ("a | b | c", "line 1: .* more than one"),
        ("a|2", "line 1: 'a|2' is not an item"),
        ("3:2|a", "line 1: 'a' cannot be covered"),
        ("a | 2|x", "line 1: 'x' is not a primary item"),
        ("a\na |cheap", "line 2: '|cheap' is not a cost"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(tremaux.InputError, match=message.replace("|", r"\|")):
        Cover.parse(text)


def test_costs_add_up_exactly():
    cover = Cover.parse("a b\na |0.1\nb |0.2\na b |0.25 |0.05\na |-1")
    assert tremaux.tally(cover.problem(priced=True)) == {-0.8: 1, 0.3: 2}
    cover = Cover({"x": "a", "y": "b", "z": "ab"}, costs=[0.1, np.float64(0.2), 0.3])
    assert tremaux.tally(cover.problem(priced=True)) == {0.3: 2}


def test_without_costs_the_best_has_the_fewest_options():
    cover = Cover(["a", "b", "c", "bc"])
    assert cover.chosen(tremaux.best(cover.problem(priced=True))) == [0, 3]


def test_items_are_any_hashable_values():
    options = {"p": {None, (1, 2)}, "q": [frozenset()], "r": [], "s": {"x": 0}}
    cover = Cover(options, secondary=["x"])
    assert (solved(cover), cover.left_out) == ([["p", "q"]], ["r", "s"])


def test_a_matrix():
    matrix = np.array([[1, 0, 1], [0, 1, 1], [0, 1, 0]], bool)
    assert solved(Cover.from_matrix(matrix)) == [[0, 2]]
    assert solved(Cover.from_matrix(matrix, uses={2: 2})) == [[0, 1]]
    assert solved(Cover.from_matrix([[1, 0], [0, 0]])) == []
    assert solved(Cover.from_matrix([[1, 0], [0, 0]], secondary=[1])) == [[0]]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Cover.from_matrix([[2]]), "only 0 and 1"),
        (lambda: Cover.from_matrix([[1], [1, 0]]), "differ in length"),
        (lambda: Cover.from_matrix([[1]], secondary=[1]), "no column 1"),
        (lambda: Cover([[[1]]]), "option 0 must be some hashable items"),
        (lambda: Cover({"p": "ab"}, primary="a"), "option 'p': 'b' is not among"),
        (lambda: Cover(["a"], costs=[1, 2]), "2 costs for 1 options"),
        (lambda: Cover(["a"], costs={"a": 1}), "is not an option"),
        (lambda: Cover(["a"], costs=[float("nan")]), "not a finite number"),
        (lambda: Cover(["a"], uses={"a": 1.5}), "cannot be covered"),
    ],
)
def test_bad_arguments(build, message):
    with pytest.raises(tremaux.InputError, match=message):
        build()


def test_the_tiling_example(tmp_path, capsys):
    polyominoes.main(["--picture", str(tmp_path / "tiling.svg")])
    rows = capsys.readouterr().out.split()
    assert sorted("".join(rows)) == sorted("FILNPTUVWXYZ" * 5 + "....")
    assert rows[3][3:5] == rows[4][3:5] == ".."
    assert (tmp_path / "tiling.svg").read_text().startswith("<svg")
    assert tremaux.count(polyominoes.tiling(polyominoes.PENTOMINOES).problem()) == 65 * 8


def test_lines_are_told_past_comments_and_blanks():
    text = "| title\n\n a\tb | x \n  | note\nx\n\n  a \t b |2\n\nx:red"
    cover = Cover.parse(text)
    assert (solved(cover), cover.left_out) == ([["a b |2"]], [5, 9])
    with pytest.raises(tremaux.InputError, match="line 11: the item 'x' is in the option twice"):
        Cover.parse(text + "\n\na x:red x:blue")


@pytest.mark.parametrize("items", ["a 1|b |x y", "a b| x y", "a b|x y"])
def test_the_bar_needs_no_spaces(items):
    assert solved(Cover.parse(f"{items}\na x\nb x\nb y")) == [["a x", "b y"]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        *[(text, "has no items") for text in ("", " \n", "| only a comment\n")],
        *[(f"{top}1 0 1\n0 1 0", "0/1 matrix") for top in ("", "3\n", "2 3\n", "a b c\n")],
        *[(text, "0/1 matrix") for text in ("101\n010", "1,0\n0,1", ",a,b\nr1,1,0\nr2,0,1")],
        ("1-3|a\na", "is not an item"),
    ],
)
def test_what_is_no_dlx_text(text, cause):
    with pytest.raises(tremaux.InputError, match=cause):
        Cover.parse(text)


def test_items_may_be_called_0_and_1():
    assert solved(Cover.parse("0 1\n1 0")) == [["1 0"]]
