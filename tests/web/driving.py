"""What a user does to a page, and what they then see, through Playwright."""

from urllib.parse import parse_qsl

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=15_000)

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def settle(page):
    page.wait_for_selector("body[data-activity=idle]")


def press(page, *names):
    for name in names:
        page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
    settle(page)


def choose(page, *cells):
    for cell in cells:
        page.locator(f"button[data-cell={cell}]").click()
        settle(page)


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("s => document.activeElement.matches(s)", selector):
            return
    pytest.fail(f"Tab never reaches {selector}")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def path(page):
    return texts(page, "[aria-label=Path] li")


def pegs(page):
    return page.locator(".peg").evaluate_all("pegs => pegs.map(p => p.ariaLabel.slice(7))")


def position(page):
    return dict(parse_qsl(page.evaluate("location.hash").partition("?")[2]))


def go_to(page, link):
    """Another position in the same tab, which is quicker than a new one."""
    page.evaluate("link => { document.body.dataset.activity = ''; location.hash = link }", link)
    settle(page)


def paste(page, text):
    page.context.grant_permissions(["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    keys(page, "Control+v")


def drop(page, file):
    """As from a file manager, onto the page's header."""
    data = {"items": [], "files": [str(file)], "dragOperationsMask": 1}
    browser = page.context.new_cdp_session(page)
    for kind in "dragEnter", "dragOver", "drop":
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 9, "y": 9, "data": data})


def swipe(page, *points):
    browser = page.context.new_cdp_session(page)
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * len(points)], points, strict=False):
        browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    settle(page)
