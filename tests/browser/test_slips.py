"""Nothing is lost by leaving a page, and nothing is done by a slip of the hand."""

import re

from playwright.sync_api import expect

from tests.browser.gestures import drag, drop, open_collection
from tests.samples import encode, few_materials, materials, noise, write

PASTE = """box => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["cells"], "image.png"));
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_ticks_thumbs_and_the_scroll_position_stay(page, site):
    open_collection(page, site, "Many", {f"{n}.png": encode(noise(n, (32, 32))) for n in range(90)})
    page.locator(".tile .similar").first.press("Enter")
    page.wait_for_url(re.compile("/searches/"))
    page.locator(".more").scroll_into_view_if_needed()
    far, first_search = page.locator(".tile").nth(80), page.url
    far.locator("[name=chosen]").press("Space")
    far.locator("[name=like]").press("Space")
    ticked = far.locator("[name=chosen]").input_value()

    def is_as_it_was_left():
        expect(far).to_be_in_viewport()
        for name in ("chosen", "like"):
            expect(far.locator(f"[name={name}]")).to_be_checked()

    for leave in (page.go_back, page.get_by_role("link", name="Results").click):
        far.locator("a").click()
        page.wait_for_url(re.compile("/results/"))
        leave()
        is_as_it_was_left()

    page.get_by_label("Tags for the selected").evaluate(PASTE)
    page.get_by_label("Tags for the selected").fill("far")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 image tagged")).to_be_in_viewport()
    is_as_it_was_left()
    assert page.url == first_search

    with page.expect_navigation():
        page.get_by_label("Colour matters").fill("0.5")
    expect(page.locator(f".tile [name=chosen][value='{ticked}']")).to_be_checked()
    page.wait_for_function("() => scrollY > 500")


def test_slips_of_the_pointer_and_the_keyboard(page, site, tmp_path):
    open_collection(page, site, "Cloth", few_materials())
    query = write(tmp_path, {"q.jpg": materials()["oak/oak-09.jpg"]}) / "q.jpg"
    drop(page, ".grid", query)
    page.get_by_role("button", name="Search with it").click()
    expect(page.locator(".query")).to_contain_text("q.jpg")
    page.wait_for_load_state()
    assert site.sql("SELECT count(*) FROM retrieval_image") == [(12,)]

    page.locator("[data-cropper]").press("ArrowDown")
    expect(page.locator("[data-cropper] rect")).to_have_attribute("width", "0")

    page.get_by_text("Method: Texture").click()
    page.locator("#method").focus()
    for key in ("ArrowDown", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#method")).to_have_value("texture")
    for key in ("ArrowDown", "ArrowDown"):
        page.locator("#method").press(key)
    expect(page.locator("#method + .apply")).to_be_visible()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#method")).to_be_focused()
    assert site.sql("SELECT method FROM retrieval_featureset ORDER BY id") == [
        ("texture",),
        ("radon-gabor",),
    ]


def test_a_drawn_mask_survives_another_folder_and_a_refusal(page, site, expected_statuses):
    expected_statuses.add(400)
    open_collection(page, site, "Cloth", few_materials(["oak"], 1))
    page.goto(f"{site.url}images/1/mask/")
    drag(page, "#canvas", (0.2, 0.2), (0.5, 0.5))
    boxes = page.locator("[name=boxes]")
    drawn = boxes.input_value()
    page.get_by_label("Apply to").select_option("oak")
    expect(boxes).to_have_value(drawn)
    page.get_by_label("Bottom").fill("256")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("almost nothing")).to_be_visible()
    expect(boxes).to_have_value(f"0,0,256,256 {drawn}")
    expect(page.get_by_label("Apply to")).to_have_value("oak")
