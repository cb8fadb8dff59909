"""The main paths again in Firefox, through Mozilla's own driver."""

import shutil

import pytest

marionette = pytest.importorskip("marionette_driver.marionette")
from marionette_driver import Wait  # noqa: E402
from marionette_driver.errors import StaleElementException  # noqa: E402
from marionette_driver.keys import Keys  # noqa: E402


class Tab:
    def __init__(self, driver, url):
        self.driver, self.url = driver, url

    def open(self, link):
        self.driver.navigate("about:blank")
        self.driver.navigate(f"{self.url}#{link}")
        self.settle()

    def settle(self):
        self.find("body[data-activity=idle]")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def press(self, *names):
        for name in names:
            self.driver.find_element("xpath", f"//button[.='{name}' or @title='{name}']").click()
            self.settle()

    def paste(self, selector, text):
        with self.driver.using_context("chrome"):
            self.driver.execute_script(
                "Cc['@mozilla.org/widget/clipboardhelper;1']"
                ".getService(Ci.nsIClipboardHelper).copyString(arguments[0])",
                [text],
            )
        self.find(selector).send_keys(Keys.CONTROL, "v")
        self.settle()

    def expect(self, selector, value, read=lambda element: element.text):
        # A redraw may replace the element between finding it and reading it.
        wait = Wait(self.driver, 15, ignored_exceptions=StaleElementException)
        message = f"{selector} never has {value!r}"
        wait.until(lambda _: read(self.find(selector)) == value, message=message)


@pytest.fixture(scope="module")
def tab(server, tmp_path_factory):
    if not (firefox := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr on PATH")
    folder = tmp_path_factory.mktemp("firefox")
    driver = marionette.Marionette(
        bin=firefox,
        headless=True,
        port=0,
        prefs={"ui.prefersReducedMotion": 1},
        startup_timeout=60,
        workspace=str(folder),
        gecko_log=str(folder / "log"),
    )
    try:
        driver.start_session()
        driver.timeout.implicit = 15
        yield Tab(driver, server.url)
    finally:
        driver.cleanup()


def test_a_pasted_sudoku_is_refused_or_solved(tab):
    tab.open("search?problem=sudoku")
    tab.paste(".puzzle", "11" + "." * 79)
    tab.press("Next solution")
    tab.expect(".complaint span", "1 is given twice in row 1.")
    assert "at=" not in tab.driver.get_url()
    tab.paste(".puzzle", "\t2\t\t\n3\t\t\t\n\t\t4\t\n\t\t1\t\n")
    tab.press("Queens", "Sudoku")
    assert tab.find(".puzzle").get_property("value") == ".2..3.....4...1."


def test_queens_are_placed_and_drawn(tab):
    tab.open("search?problem=queens")
    tab.find("[data-node='0'] .label").click()
    tab.settle()
    tab.find(".tree").send_keys(Keys.ARROW_RIGHT)
    tab.expect(".figures dd", "3 of 2,057")
    tab.press("Next solution")
    tab.expect(".badge", "Solution")
    tab.expect(".easel img", 480, lambda image: image.get_property("naturalWidth"))


def test_a_disc_is_dragged_and_a_word_is_no_number_of_discs(tab):
    tab.open("hanoi?discs=1")
    mouse = tab.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=tab.find(".peg:nth-child(1)")).pointer_down()
    mouse.pointer_move(0, 0, origin=tab.find(".peg:nth-child(3)")).pointer_up().perform()
    tab.expect(".status", "Solved in 1 move, which is optimal.")
    tab.find(".heading input").send_keys("x", Keys.ENTER)
    tab.expect(".complaint span", "Discs must be a whole number from 1 to 64.")
    assert "moves=13" in tab.driver.get_url()


def test_dead_marks_last(tab):
    tab.open("go?moves=B3.C3.pass.pass")
    tab.find("[data-cell=C3]").click()
    tab.expect(".status", "Black leads by 73.5.")
    tab.press("Pass", "Score")
    tab.expect(".status", "Black leads by 73.5.")


def test_a_functions_calls_are_played(tab, serving, tmp_path):
    file = tmp_path / "mine.py"
    file.write_text("def total(n):\n    return n and n + total(n - 1)\n")
    with serving("-m", "tremaux", "serve", "--port", 0, "--no-browser", f"{file}:total", 3) as it:
        tab = Tab(tab.driver, it.url)
        tab.open("calls")
        tab.press("Step forward", "Step out")
        tab.expect(".stack li", "total(2) returns 3")
