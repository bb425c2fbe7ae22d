import re
from zipfile import ZipFile

import pytest
from PIL import ImageOps
from playwright.sync_api import expect

from tests.browser.gestures import drag, drop, fits, open_collection
from tests.samples import changed, encode, few_materials, grating, materials, mosaics, write

KINDS = ("brick", "denim", "oak", "moss", "sand")


@pytest.fixture
def page(page):
    """On a phone's screen. Other tests open these pages at full size."""
    page.set_viewport_size({"width": 390, "height": 760})
    return page


def folders(page, count):
    return set(page.locator(".caption .folder").all_inner_texts()[:count])


def test_cropping_finds_a_patch_inside_large_images(page, site):
    open_collection(page, site, "Walls", mosaics() | few_materials(["denim", "oak"], 2))
    page.get_by_role("link", name="one.jpg").click()
    drag(page, "[data-cropper]", (0.6, 0.1), (0.9, 0.4))
    expect(page.get_by_text("inside too")).to_be_visible()
    assert folders(page, 3) == {"", "denim"}
    assert fits(page)

    # By keyboard, the box moves down onto the oak.
    page.wait_for_load_state()
    page.locator("[data-cropper]").press("Enter")
    for _ in range(10):
        page.keyboard.press("ArrowDown")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert folders(page, 3) == {"", "oak"}

    page.locator(".tile a", has=page.get_by_alt_text("one.jpg")).click()
    outline = page.locator(".where rect")
    assert min(int(outline.get_attribute(axis)) for axis in "xy") > 230
    expect(page.get_by_alt_text("Where the query matches")).to_be_visible()
    page.get_by_label("heat map").press("Space")
    expect(page.get_by_alt_text("Where the query matches")).to_be_hidden()
    assert fits(page)


def test_refining_narrowing_and_keeping(page, site, tmp_path):
    open_collection(page, site, "More", few_materials(["linen"]))
    open_collection(page, site, "Cloth", few_materials(KINDS))
    drop(page, "[data-query-zone]", write(tmp_path, {"q": materials()["oak/oak-09.jpg"]}) / "q")
    expect(page.locator(".caption")).to_have_count(20)
    page.wait_for_load_state()

    page.get_by_label("More like sand-01.jpg").press("Space")
    page.get_by_label("Not moss-01.jpg").press("Space")
    page.get_by_role("button", name="Refine the search").press("Enter")
    expect(page.locator(".caption")).to_have_count(19)
    assert folders(page, 8) == {"oak", "sand"}
    page.wait_for_load_state()

    for name in ("oak-01.jpg", "oak-02.jpg"):
        page.get_by_label(f"Select {name}").press("Space")
    assert fits(page)
    with page.expect_download() as saved:
        page.get_by_role("button", name="ZIP of selected").press("Enter")
    assert sorted(ZipFile(saved.value.path()).namelist()) == ["oak/oak-01.jpg", "oak/oak-02.jpg"]
    page.get_by_label("Tags for the selected").fill("Hall")
    page.keyboard.press("Enter")
    expect(page.locator(".tagged")).to_have_text(["hall", "hall"])

    page.get_by_text("Collections and filters").press("Enter")
    page.get_by_label("Tag", exact=True).fill("hall")
    page.keyboard.press("Enter")
    expect(page.locator(".caption")).to_have_count(2)
    page.get_by_label("Tag", exact=True).fill("")
    page.get_by_label("More", exact=True).press("Space")
    page.get_by_role("button", name="Apply").press("Enter")
    expect(page.locator(".caption")).to_have_count(23)

    page.get_by_label("Name of this search").fill("For the hall")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Kept as")).to_be_visible()
    page.get_by_role("button", name="Menu").press("Enter")
    page.get_by_role("link", name="Searches").press("Enter")
    page.get_by_role("link", name="For the hall").press("Enter")
    expect(page.locator(".caption")).to_have_count(23)
    with page.expect_download() as saved:
        page.get_by_role("link", name="CSV").press("Enter")
    assert len(saved.value.path().read_text().splitlines()) == 24


def test_seeing_why_and_browsing_by_measures(page, site, tmp_path):
    files = {f"{angle}.png": encode(grating(angle, 6 + angle / 10)) for angle in (60, 20, 110)}
    open_collection(page, site, "Lines", files)
    page.get_by_label("Order").select_option(label="Finest")
    expect(page.locator(".tile a").first).to_have_attribute("title", "20.png")
    page.wait_for_url(re.compile("order=fine"))
    drop(page, "[data-query-zone]", write(tmp_path, {"q": encode(grating(20, 12))}) / "q")

    page.get_by_role("link", name="60.png").press("Enter")
    expect(page.get_by_text("The match is turned 40° anticlockwise")).to_be_visible()
    page.wait_for_load_state()
    page.get_by_role("button", name="Line up").press("Enter")
    expect(page.locator("#match")).to_have_css("rotate", "40deg")
    page.get_by_label("New tag").fill("ribbed")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_contain_text("ribbed")
    assert fits(page)

    page.go_back()
    page.wait_for_load_state()
    page.get_by_label("Same grain direction").press("Space")
    expect(page.locator(".caption .name")).to_have_text(["20.png"])


def test_reviewing_duplicates(page, site):
    files = few_materials()
    copy = changed(files["oak/oak-01.jpg"], lambda image: ImageOps.mirror(image.resize((99, 99))))
    open_collection(page, site, "Cloth", files | {"copy.jpg": copy})
    page.get_by_role("link", name="Duplicates").press("Enter")
    page.get_by_role("button", name="Find duplicates").press("Enter")
    expect(page.locator(".copies .tile")).to_have_count(2)
    page.wait_for_load_state()
    assert fits(page)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Select all but the largest").press("Enter")
    page.get_by_role("button", name="Delete selected").press("Enter")
    expect(page.get_by_text("No duplicates")).to_be_visible()
    assert site.sql("SELECT count(*) FROM retrieval_image WHERE path != 'copy.jpg'") == [(12,)]
