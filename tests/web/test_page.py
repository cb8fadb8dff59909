"""Each view, end to end in Chromium."""

import re

import pytest
from web.driving import (
    PHONE,
    choose,
    expect,
    keys,
    path,
    pegs,
    position,
    press,
    settle,
    tab_to,
    texts,
)

from tremaux.puzzles import fleet, hanoi
from tremaux.web.views.fleet import FLEETS

MARKUP = "<img src=x onerror=top.ran=1>"


def test_queens_step_and_jump(visit):
    page = visit("search?problem=queens")
    assert texts(page, ".figures dd") == ["1 of 2,057", "0 of 92"]
    press(page, "Step forward", "Step forward", "Step forward", "Step back")
    assert path(page) == ["1", "3"]
    press(page, "Next solution")
    assert "".join(path(page)) == "15863724"
    assert texts(page, ".figures dd") == ["114 of 2,057", "1 of 92"]
    assert page.locator(".node.solution.current").count() == 1
    assert page.locator(".node.dead.behind").count() > 0
    assert page.locator(".easel img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 480


def test_playing_fast_reaches_the_last_node(visit):
    page = visit("search?problem=queens&n=6")
    page.get_by_role("slider", name="Speed").fill("10")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".figures dd")).to_have_text(["153 of 153", "4 of 4"])
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_huge_tree_unfolds_by_mouse_and_keys(visit):
    page = visit("search?problem=subsets&n=32")
    assert texts(page, ".fold text") == ["~4.3G", "~4.3G"]
    page.locator("[data-node='1'] .fold").click()
    page.locator("[data-node='1.0'] .label").click()
    settle(page)
    assert path(page) == ["out", "in"]
    keys(page, "ArrowRight")  # after a click it still steps
    assert path(page) == ["out", "in", "in"]
    keys(page, "ArrowUp", "ArrowRight", "Space")
    keys(page, "ArrowDown", "Enter")
    assert path(page) == ["out", "out", "in"]


def test_a_long_search_for_a_solution_can_be_stopped(visit):
    page = visit("search?problem=queens&n=32&at=0")
    page.get_by_role("button", name="Next solution").click()
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("button", name="Next solution")).to_be_visible()
    assert len(path(page)) > 10


def test_what_a_problem_draws_runs_no_script(visit):
    page = visit("")
    expect(page.get_by_role("button", name="Bits")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".easel pre")).to_have_text("<img src=x onerror='top.ran = 1'> ()")
    keys(page, "ArrowRight")
    assert page.locator(".easel img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 40
    assert path(page) == ["'<b>'"]
    assert page.evaluate("window.ran") is None


def test_tabs_are_apart_and_links_keep_the_position(visit):
    one = visit("search?problem=queens")
    other = visit("search?problem=queens", one.context)
    keys(one, "n")
    keys(other, "ArrowRight")
    one.reload()
    settle(one)
    assert (len(path(one)), path(other)) == (8, ["1"])
    assert path(visit(one.url.partition("#")[2])) == path(one)
    one.get_by_role("link", name="Hanoi").click()
    expect(one.locator(".towers")).to_be_visible()
    one.get_by_role("link", name="Search").click()
    expect(one.locator(".badge")).to_have_text("Solution")


def test_a_broken_link_says_why(visit):
    page = visit("hanoi?discs=65", may_log="400")
    expect(page.locator(".failure p")).to_have_text("Discs must be a whole number from 1 to 64.")
    page.get_by_role("link", name="Start over").click()
    expect(page.locator(".disc")).to_have_count(5)


def test_hanoi_by_mouse_and_keys(visit):
    page = visit("hanoi?discs=3", reduced_motion="no-preference")
    first, second, third = page.locator(".peg").all()
    first.drag_to(third)
    first.click()
    second.click()
    keys(page, "1", "2")
    expect(page.get_by_role("alert")).to_have_text("Disc 3 cannot go on the smaller disc 2.")
    assert pegs(page) == ["3", "2", "1"]
    press(page, "Undo", "Hint")
    expect(page.get_by_role("status")).to_have_text("Try disc 2 from peg 1 to peg 2.")
    for move in list(hanoi.recursive(3))[1:]:
        keys(page, str(move.source), str(move.target))
    expect(page.get_by_role("status")).to_have_text("Solved in 7 moves, which is optimal.")
    press(page, "Recursive", "By hand", "Restart")
    assert pegs(page) == ["3 2 1", "empty", "empty"]
    page.go_back()
    expect(page.get_by_role("status")).to_contain_text("Solved")


def test_hanoi_by_touch(visit):
    page = visit("hanoi?discs=2", **PHONE)
    for peg in 0, 1:
        page.locator(".peg").nth(peg).tap()
    settle(page)
    assert pegs(page) == ["2", "1", "empty"]


def test_hanoi_shows_the_stack_and_the_loop(visit):
    page = visit("hanoi?discs=3&mode=recursive")
    press(page, *["Step forward"] * 3)
    assert texts(page, ".calls code") == [
        "hanoi(1, 3, 2, 1)",
        "hanoi(2, 1, 2, 3)",
        "hanoi(3, 1, 3, 2)",
    ]
    assert texts(page, ".calls span") == ["moves its disc", "stacks the rest", "clears the way"]
    press(page, "Iterative")
    assert texts(page, ".line[aria-current]") == ["move disc 1 round 1 → 3 → 2 → 1"]
    keys(page, "p")
    expect(page.get_by_role("status")).to_have_text("Move 7: disc 1 from peg 1 to peg 3.")


def test_the_legend_is_exact(visit):
    page = visit("hanoi")
    press(page, "The legend: 64")
    slider = page.get_by_role("slider", name="Moves made")
    slider.fill("2048")
    status = page.get_by_role("status")
    expect(status).to_have_text(f"Move {2**63:,}: disc 64 from peg 1 to peg 3.")
    slider.press("ArrowRight")
    expect(status).to_contain_text(f"Move {2**63 + 1:,}: disc 1 ")
    slider.press("End")
    expect(status).to_contain_text(f"Move {2**64 - 1:,}:")
    page.get_by_role("textbox").fill(str(2**53 + 1))
    keys(page, "Enter")
    assert position(page)["k"] == str(2**53 + 1)


def test_go_captures_ko_and_score(visit):
    page = visit("go?moves=B3.C3.A2.D2.B1.C1.H8")
    choose(page, "B2", "C2", "B2")
    expect(page.get_by_role("alert")).to_have_text("B2: it retakes a ko at once.")
    assert texts(page, ".players dd") == ["1 captured", "0 captured"]
    press(page, "Pass", "Pass")
    assert texts(page, ".players dd") == ["7 points", "10.5 points"]
    choose(page, "C3", "D2", "C1")
    expect(page.get_by_role("status")).to_have_text("Black leads by 73.5.")
    press(page, "Undo")
    expect(page.get_by_role("status")).to_have_text("A pass. Black to play.")


def test_go_by_keys_alone(visit):
    page = visit("go")
    tab_to(page, "[data-cell]")
    keys(page, "Enter", "ArrowUp", "ArrowLeft", "Enter", "ArrowLeft", "Enter")
    keys(page, "u")  # Undo is dimmed until a move has been answered
    assert position(page)["moves"] == "E5.D6"


def test_go_finds_a_group_two_ways(visit):
    page = visit("go?moves=A2.pass.B2.pass.C2.pass.A1&tool=group")
    choose(page, "A2")
    expect(page.get_by_role("status")).to_have_text("4 of 4 stones found, with 6 liberties.")
    press(page, "Step back")
    assert texts(page, "[aria-label=Stack] li") == ["A2", "B2", "C2"]
    assert texts(page, "[aria-label=Queue] li") == ["C2"]
    assert texts(page, ".method [data-cell=A1]") == ["", "3"]


def test_go_shows_a_ladder(visit):
    page = visit("go")
    press(page, "A ladder", "To the end")
    expect(page.get_by_role("status")).to_contain_text("The ladder captures C3")
    expect(page.locator("button[data-cell=C3]")).to_have_attribute("aria-label", "C3")


def test_go_opens_a_record_whose_words_stay_text(visit):
    page = visit("go")
    record = f"(;CA[Shift_JIS]SZ[9:13]PB[表]PW[{MARKUP}];B[aa];W[bb]C[{MARKUP}];B[cc])"
    file = {"name": "game.sgf", "mimeType": "text/plain", "buffer": record.encode("shift_jis")}
    page.locator("input[type=file]").set_input_files(file)
    expect(page.locator(".players dt")).to_have_text(["表", MARKUP])
    press(page, "To the end", "Step back")
    page.reload()
    expect(page.locator(".comment")).to_have_text(MARKUP)
    expect(page.locator(".cell.B, .cell.W")).to_have_count(2)
    assert page.evaluate("window.ran") is None


def test_fleet_shows_the_odds_and_is_won(visit):
    page = visit("fleet?seed=1")
    odds = fleet.odds(FLEETS["small"])
    expect(page.locator("button[data-cell=a1]")).to_have_text(odds.marks(0)[0, 0])
    expect(page.locator(".sea .note").first).to_contain_text(f"of the {odds.boards:,} boards")
    tab_to(page, "[data-cell]")
    keys(page, "o", "ArrowUp", "Enter")
    assert position(page)["yours"] == "e4"
    assert position(page)["theirs"] == fleet.name(odds.best)
    ships = fleet.deal(FLEETS["small"], seed=2).ships
    choose(page, *(fleet.name(cell) for ship in ships for cell in ship.cells))
    expect(page.get_by_role("status").first).to_have_text(re.compile(r"You won, in 1[45] shots"))
    press(page, "Deal")
    assert "yours" not in position(page)


@pytest.mark.parametrize(("scheme", "background"), [("light", "247"), ("dark", "20")])
def test_each_view_fits_a_phone(visit, scheme, background):
    page = visit("search?problem=sudoku&at=0.1", color_scheme=scheme, **PHONE)
    expect(page.locator("body")).to_have_css("background-color", re.compile(rf"\({background},"))
    for link in (
        "search?problem=queens&n=12&at=0.0",
        f"hanoi?discs=64&mode=recursive&k={2**64 - 1}",
        "go?size=19",
        "fleet?fleet=classic&odds=off",
    ):
        page.evaluate("link => { location.hash = link }", link)
        expect(page.locator(f"section.{link.partition('?')[0]}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    press(page, "Light or dark")
    expect(page.locator("body")).not_to_have_css(
        "background-color", re.compile(rf"\({background},")
    )
