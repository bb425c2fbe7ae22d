import re

from playwright.sync_api import expect

from tests.browser.gestures import drop, fits, open_collection
from tests.samples import few_materials, library_and_batch, write


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_label_a_dropped_batch_by_keyboard(page, site):
    open_collection(page, site, "Cloth", few_materials(cuts=3))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Label").click()
    button(page, "Start labelling").click()
    expect(page.get_by_text("Nothing to review here")).to_be_visible()
    drop(page, "[data-upload-zone]", write(site.folder / "in", library_and_batch()) / "new")
    cards = page.locator(".verdicts > li")
    expect(cards).to_have_count(13)
    expect(page.locator(".news")).to_have_text("")
    expect(cards.first).to_contain_text("Unfamiliar")
    other = page.context.browser.new_context(storage_state=page.context.storage_state()).new_page()
    other.goto(page.url)
    other.locator(".verdicts > li").first.focus()

    for key in ("c", *"moss", "Enter"):
        page.keyboard.press(key)
    expect(cards.nth(1)).to_be_focused()
    page.keyboard.press("2")
    expect(page.locator(".done:not(.sending) .given")).to_have_text(["moss", "denim"])
    page.keyboard.press("u")
    expect(page.locator(".sending")).to_have_count(0)
    expect(page.locator("[data-fresh]")).to_be_visible()
    page.keyboard.press("r")
    expect(cards).to_have_count(12)
    expect(page.locator(".opinion strong", has_text="moss")).to_have_count(3)

    other.keyboard.press("Enter")
    expect(other.get_by_role("alert")).to_contain_text("meanwhile been labelled “moss”")
    other.close()

    page.set_viewport_size({"width": 390, "height": 800})
    assert fits(page)
    cards.first.get_by_title("Correct to").click()
    corrected = cards.first.locator(".given").inner_text()
    button(page, "All shown").click()
    page.locator("[data-accept]").click()
    expect(page.get_by_text("Nothing to review here")).to_be_visible()
    page.get_by_role("link", name="How well it works").click()
    expect(page.get_by_role("heading", name="1 example looks mislabelled")).to_be_visible()
    expect(cards.locator(".given")).to_have_text([corrected])
    assert fits(page)


def test_group_a_pile_then_lasso_and_browse_it(page, site):
    open_collection(page, site, "Pile", library_and_batch())
    page.on("dialog", lambda dialog: dialog.accept())
    collection, status = page.url, page.locator("[data-selection] [role=status]")
    page.get_by_role("link", name="Groups").click()
    button(page, "Find groups").click()
    piles = page.locator(".piles > li:not(#group-0)")
    expect(piles).to_have_count(4)
    page.get_by_label("Name for Group 4").fill("Green")
    page.keyboard.press("Enter")
    expect(piles.last.locator("strong")).to_have_text("green")
    for number in (1, 2):
        page.get_by_label(f"Merge Group {number}").check()
    button(page, "Merge the ticked groups").click()
    expect(piles).to_have_count(3)
    button(page, "Split Group 1").click()
    expect(piles).to_have_count(4)

    page.get_by_role("link", name="Likeness map").click()
    page.get_by_label("Colour by").select_option("Tags")
    expect(page.locator("[data-legend] li")).to_have_text(["green 4", "Other, or none 18"])
    button(page, "Lasso").click()
    box = page.locator("canvas").bounding_box()
    for step, (x, y) in enumerate([(0.03, 0.03), (0.03, 0.97), (0.97, 0.97), (0.97, 0.03)]):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
        if not step:
            page.mouse.down()
    page.mouse.up()
    expect(status).to_have_text("22 selected")

    page.goto(f"{collection}?order=name")
    page.get_by_role("navigation", name="Folders").get_by_role("link", name="new 13").click()
    pictures = page.locator(".tile > a")
    expect(pictures).to_have_count(13)
    pictures.nth(2).click()
    for name in ("brick-06.jpg", "denim-04.jpg"):
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        page.wait_for_load_state()
        page.keyboard.press("ArrowRight" if "brick" in name else "Escape")
    page.get_by_label("Select brick-04.jpg").check()
    pictures.nth(2).click(modifiers=["Shift"])
    page.reload()
    expect(status).to_have_text("3 selected")
    button(page, "Move").click()
    page.get_by_label("To the folder").fill("brick")
    page.keyboard.press("Enter")
    expect(pictures).to_have_count(10)
    expect(status).to_be_hidden()
    page.get_by_label("Select oak-04.jpg").check()
    button(page, "All that match").click()
    page.get_by_label("Select oak-04.jpg").uncheck()
    page.set_viewport_size({"width": 390, "height": 800})
    assert fits(page)
    button(page, "Delete").click()
    expect(pictures).to_have_attribute("title", re.compile("oak-04"))
