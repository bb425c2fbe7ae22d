import re

import pytest
from playwright.sync_api import expect

from tests.browser.gestures import fits, open_collection
from tests.rasters import FOREST, HEIGHT, SAND, WATER, WIDTH, geotiff, landscape


def on_screen(page, place):
    box = page.locator("#viewer").bounding_box()
    scale = min(box["width"] / WIDTH, box["height"] / HEIGHT)
    x, y = (place[0] - WIDTH / 2) * scale, (place[1] - HEIGHT / 2) * scale
    return box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y


def stroke(page, place):
    page.mouse.move(*on_screen(page, place))
    page.mouse.down()
    page.mouse.move(*on_screen(page, (place[0] + 30, place[1] + 10)), steps=4)
    page.mouse.up()


def has_shares(page, *shares):
    patterns = [re.compile(rf"^{share}\.\d%") for share in shares]
    expect(page.locator("#legend span")).to_have_text(patterns)


def values(page):
    page.reload()
    plan = page.evaluate("JSON.parse(document.getElementById('partition').textContent).plan")
    return [one["value"] for one in plan["strokes"]]


@pytest.fixture
def painting(page, site):
    open_collection(page, site, "Maps", {"a.tif": geotiff(landscape())})
    page.goto(f"{site.url}images/1/partitions/")
    page.get_by_role("button", name="Prepare").click()
    expect(page.locator("#viewer")).to_have_attribute("data-shown", "classes 0")
    page.get_by_text("Paint", exact=True).click()
    has_shares(page, 0, 0)
    return page


def test_painting_by_mouse_keys_and_touch(painting):
    page = painting
    stroke(page, SAND)
    page.keyboard.press("2")
    stroke(page, FOREST)
    has_shares(page, r"5\d", r"4\d")
    page.get_by_role("button", name="Add class").click()
    expect(page.get_by_label("Class name").nth(2)).to_be_focused()
    page.keyboard.type("Lake")
    page.keyboard.press("Enter")
    page.keyboard.press("p")
    for corner in ((420, 230), (470, 230), (450, 270), (420, 230)):
        page.mouse.click(*on_screen(page, corner))
    has_shares(page, 54, 41, 4)
    page.keyboard.press("Control+z")
    has_shares(page, r"5\d", r"4\d", 0)
    page.get_by_role("button", name="Redo").click()
    has_shares(page, 54, 41, 4)

    page.locator("summary", has_text="Export").click()
    page.get_by_role("switch", name="Only my strokes").check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    page.keyboard.press("e")
    page.get_by_label("Brush size").fill("80")
    stroke(page, FOREST)
    has_shares(page, r"\d+", 0, r"\d+")
    page.get_by_text("Import strokes").click()
    page.locator("#labels").set_input_files(download.value.path())
    page.get_by_role("button", name="Import").click()
    has_shares(page, 54, 41, 4)
    page.get_by_role("switch", name="Show where unsure").check()
    expect(page.locator("#viewer")).to_have_attribute("data-shown", re.compile("heat"))
    before = values(page)

    page.set_viewport_size({"width": 360, "height": 740})
    page.reload()
    touch = page.context.new_cdp_session(page)

    def swipe(*places):
        for kind, shift in (("touchStart", 0), ("touchMove", 10), ("touchMove", 20)):
            points = [on_screen(page, (x + shift, y)) for x, y in places]
            fingers = [{"x": x, "y": y, "id": n} for n, (x, y) in enumerate(points)]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with page.expect_response("**/plan/*"):
        swipe(SAND, WATER)
        swipe(SAND)
    assert fits(page)
    assert values(page) == [*before, 1]


def test_no_stroke_is_lost_to_a_second_tab_or_a_lost_reply(painting, visitor):
    page, tab = painting, visitor()
    tab.context.add_cookies(page.context.cookies())
    tab.goto(page.url)
    expect(tab.locator("#viewer")).to_have_attribute("data-shown", "classes 1")
    stroke(page, SAND)
    has_shares(page, 100, 0)
    tab.keyboard.press("2")
    stroke(tab, FOREST)
    has_shares(tab, r"5\d", r"4\d")

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    tab.route("**/plan/*", lose_the_reply, times=1)
    tab.keyboard.press("1")
    stroke(tab, WATER)
    expect(tab.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(tab.get_by_role("alert")).to_be_hidden()
    has_shares(tab, 58, 41)
    tab.route("**/plan/*", lose_the_reply, times=1)
    stroke(tab, FOREST)
    expect(tab.get_by_role("alert")).to_be_visible()
    tab.get_by_role("button", name="Undo").click()
    expect(tab.get_by_role("alert")).to_be_hidden()

    for count, one in enumerate((page, tab), 3):
        one.get_by_role("button", name="Add class").click()
        has_shares(one, 58, 41, *[0] * (count - 2))
    page.get_by_role("link", name="Share", exact=True).click()
    page.go_back()
    has_shares(page, 58, 41, 0, 0)
    assert values(page) == [1, 2, 1]
