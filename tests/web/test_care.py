"""The page keeps its user's work and shows its errors, in Chromium."""

from urllib.parse import urlencode

from web.driving import (
    PHONE,
    choose,
    drop,
    expect,
    go_to,
    keys,
    paste,
    path,
    pegs,
    position,
    press,
    settle,
    swipe,
    texts,
)

CLASH = "1\t1\t\t\n\t\t3\t\n4\t\t\t\n\t\t\t2"
SPREADSHEET = "\t2\t\t\r\n3\t\t\t\r\n\t\t4\t\r\n\t\t1\t\r\n"
UNSOLVABLE = "12....3...4....."
LEAST_CONTRAST = """cells => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const linear = (c) => (c < 11 ? c / 3294 : ((c / 255 + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  return Math.min(...cells.map((cell) => {
    const ink = light(getComputedStyle(cell.firstChild).color);
    const paper = light(getComputedStyle(cell).backgroundColor);
    return Math.max(ink / paper, paper / ink);
  }));
}"""
"""The ratio that WCAG defines, and wants to be 4.5 or more."""


def press_dimmed(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    expect(button).to_have_attribute("aria-disabled", "true")
    button.click(force=True)
    settle(page)


def test_a_refused_sudoku_stays_with_its_error_and_nothing_runs(visit):
    page = visit("search?problem=sudoku", may_log="400")
    box, before = page.get_by_label("Puzzle"), (page.url, page.evaluate("history.length"))
    box.fill("11" + "." * 14)
    press(page, "Next solution", "Play")
    assert texts(page, ".complaint span") == ["1 is given twice in row 1."]
    paste(page, CLASH)
    press(page, "Step forward")
    assert (page.url, page.evaluate("history.length")) == before
    press(page, "Queens", "Sudoku")
    expect(box).to_have_value(CLASH)
    assert texts(page, ".complaint span") == ["1 is given twice in row 1."]

    box.focus()
    paste(page, SPREADSHEET)
    assert texts(page, ".complaint span") == []
    press(page, "Sudoku", "Queens")
    page.reload()
    press(page, "Sudoku")
    expect(box).to_have_value(".2..3.....4...1.")


def test_a_sudoku_stops_at_its_solution_or_says_that_it_has_none(visit):
    page = visit("search?problem=sudoku")
    page.get_by_role("slider", name="Speed").fill("10")
    keys(page, "p")
    expect(page.locator(".badge")).to_have_text("Solution")
    expect(page.get_by_role("button", name="Play")).to_be_visible()
    solved = path(page)
    press(page, "Queens", "Sudoku")
    assert path(page) == solved
    press(page, "Next solution")
    expect(page.locator(".badge")).to_have_text("The search is over · 1 solution")
    go_to(page, f"search?problem=sudoku&puzzle={UNSOLVABLE}")
    expect(page.locator(".badge")).to_have_text("This sudoku has no solution")

    go_to(page, "search?problem=own&at=1.0.1")
    keys(page, "n")
    expect(page.locator(".fault")).to_contain_text("KeyError in undo (own.py, line ")
    expect(page.locator(".node.raised.current")).to_have_attribute("data-node", "1.1")
    expect(page.locator(".easel pre")).to_contain_text("('x', 'x')")


def test_hanoi_keeps_the_game_and_what_is_typed(visit):
    page = visit("hanoi?discs=3&moves=13", may_log="400")
    discs, entries = page.get_by_label("Discs"), page.evaluate("history.length")
    for text in "", "99":
        discs.fill(text)
        discs.blur()
        settle(page)
    assert texts(page, ".complaint span") == ["Discs must be a whole number from 1 to 64."]
    assert (pegs(page), page.evaluate("history.length")) == (["3 2", "empty", "1"], entries)
    press(page, "Revert")
    for put_back in "Hint", "Undo":
        keys(page, "1")
        press(page, put_back)
        assert page.locator(".peg[aria-pressed=true]").count() == 0
    keys(page, "1")
    press_dimmed(page, "Restart")
    keys(page, "2")
    assert pegs(page) == ["3 2 1", "empty", "empty"]

    press(page, "The legend: 64")
    page.get_by_role("slider", name="Speed").fill("6")
    press(page, "Play")
    move = page.get_by_label("Move", exact=True)
    move.fill("2^6")
    expect(page.get_by_role("status")).not_to_have_text(texts(page, ".status")[0])
    keys(page, "3", "Enter")
    assert position(page)["k"] == str(2**63)
    move.fill("1,5")
    keys(page, "Enter")
    assert texts(page, ".complaint span")[0].startswith("Move must be a whole number")


def test_go_keeps_marks_and_moves(visit):
    page = visit("go?moves=B3.C3.pass.pass")
    choose(page, "C3")
    result = texts(page, ".status")
    press_dimmed(page, "Pass")
    press(page, "Score", "Score", "Ladder", "Score")
    assert (position(page)["dead"], texts(page, ".status")) == ("C3", result)
    press(page, "Ladder")
    choose(page, "B3")
    assert texts(page, ".status") == ["B3 has 3 liberties, so there is no ladder."]
    keys(page, "u")
    assert position(page)["moves"] == "B3.C3.pass.pass"
    go_to(page, "go?sgf=ladder&tool=ladder&point=C3")
    assert texts(page, ".status")[0].endswith("if White moves first.")
    assert "Black's turn, and the result is then the same" in texts(page, ".aside .note")[0]
    go_to(page, "go?moves=A1.E5&tool=ladder&point=A1")
    assert "Black's turn, though, and then the group escapes" in texts(page, ".aside .note")[0]


def test_a_dropped_record_shows_its_settings_and_keeps_ones_own_moves(visit, tmp_path):
    file = tmp_path / "games.sgf"
    file.write_text(
        "(;GM[2])(;SZ[7]RU[Japanese]KM[6.5]EV[Club night]DT[2020-01-02]GC[Close];B[aa])"
    )
    page = visit("go", may_log="400")
    drop(page, file)
    expect(page.locator(".about p")).to_have_text(
        ["Club night · 2020-01-02", "Close", "game 1 of this file cannot be read"]
    )
    values = page.locator(".settings :is(select, input)").evaluate_all("a => a.map(e => e.value)")
    assert values == ["7", "Japanese", "6.5", "0"]
    file.write_text("no record")
    drop(page, file)
    expect(page.locator("#toast")).to_contain_text("There is no SGF game in it")
    press(page, "To the end")
    choose(page, "D4")
    press_dimmed(page, "Step forward")
    keys(page, ".")
    assert position(page)["moves"] == "D4"
    press(page, "Step back")
    page.go_back()
    expect(page.locator("button[data-cell=D4]")).to_have_attribute("aria-label", "D4, White")


def test_fleet_says_when_a_request_failed(visit):
    page = visit("fleet?seed=1&odds=off", may_log="ERR_FAILED")
    page.route("**/api/*", lambda r: r.abort() if '"do"' in r.request.post_data else r.continue_())
    page.get_by_label("Show the odds").click()
    expect(page.locator(".sea .note").first).to_contain_text("a request failed")
    page.unroute("**/api/*")
    press(page, "Try again")
    expect(page.locator(".sea .note").first).to_contain_text("The best shot is")
    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        assert page.locator(".warm").evaluate_all(LEAST_CONTRAST) >= 4.5
    page.get_by_label("Show the odds").click()
    keys(page, "o")
    assert position(page)["odds"] == "on"


def test_a_phone_shows_what_matters_and_drags_a_disc_upward(visit, server):
    page = visit("search?problem=sudoku&at=0.1", **PHONE)
    for part in ".easel", ".tree", ".buttons":
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)

    answer = server.ask("fleet", seed="5", odds="off")[1]
    for cell in (column + row for row in answer["rows"] for column in answer["columns"]):
        before = answer["position"]
        answer = server.ask("fleet", **before, do="fire", cell=cell)[1]
        if (answer := server.ask("fleet", **answer["position"], do="reply")[1])["winner"]:
            break
    page.set_viewport_size({"width": 400, "height": 600})
    go_to(page, f"fleet?{urlencode(before)}")
    page.locator(f"button[data-cell={cell}]").tap()
    expect(page.get_by_text("The computer won")).to_be_in_viewport(ratio=0.99)

    go_to(page, "hanoi?discs=3")
    box = page.locator(".towers").bounding_box()
    left, right, low = box["x"] + 40, box["x"] + box["width"] - 40, box["y"] + 190
    swipe(page, (left, low), (left, low - 60), (left, low - 150), (right, low - 150), (right, low))
    assert pegs(page) == ["3 2", "empty", "1"]
