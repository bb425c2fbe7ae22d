from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.gestures import create_collection, drop
from tests.samples import encode, few_materials, grating, materials, write


def test_comparing_methods_and_adopting_the_best(page, tmp_path):
    # The classes differ in colour alone, which Radon-Gabor cannot see.
    tints = {"red": (1, 0.3, 0.3), "green": (0.3, 0.66, 0.3), "blue": (0.36, 0.5, 1)}
    files = {
        f"{name}/{n}.png": encode(grating(0, 10 + n / 2)[..., None] * tint)
        for name, tint in tints.items()
        for n in range(10)
    }
    create_collection(page, "Tints", method="Radon-Gabor")
    drop(page, "[data-upload-zone]", write(tmp_path / "tints", files))
    expect(page.locator("#counts")).to_have_text("30 images")

    page.get_by_role("link", name="Compare methods").click()
    expect(page.get_by_text("3 classes: blue, green, red")).to_be_visible()
    for name in ("texture", "deep"):
        page.locator(f"[value={name}]").set_checked(False, force=True)
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("heading", name="Wavelets and shape does best")).to_be_visible()
    expect(page.locator(".plot polyline")).to_have_count(2)
    page.locator("summary", has_text="Radon-Gabor").click()
    expect(page.locator(".misses .wrong").first).to_be_visible()
    page.get_by_role("button", name="Make it the main method").click()
    expect(page.get_by_label("Method", exact=True)).to_have_value("dtcwt-shape")


def test_two_methods_side_by_side_and_matched_tiles(page, tmp_path):
    files = {f"{n}.png": encode(grating(15 * n, 6 + n)) for n in range(8)}
    create_collection(page, "Lines", method="Radon-Gabor")
    drop(page, "[data-upload-zone]", write(tmp_path / "lines", files))
    expect(page.locator("#counts")).to_have_text("8 images")
    drop(page, "[data-query-zone]", tmp_path / "lines" / "3.png")
    expect(page.locator(".caption")).to_have_count(8)
    page.wait_for_load_state()

    page.get_by_text("Method: Radon-Gabor").click()
    page.get_by_label("Side by side with").select_option("dtcwt-shape")
    expect(page.locator(".caption")).to_have_count(16)
    expect(page.locator(".columns h1")).to_have_text(["Radon-Gabor", "Wavelets and shape"])

    page.go_back()
    expect(page.locator(".columns h1")).to_have_text(["Most similar"])
    page.go_forward()
    page.wait_for_load_state()
    with page.expect_navigation():
        page.get_by_label("Same grain direction").click()
    expect(page.locator(".columns h1")).to_have_text(["Radon-Gabor", "Wavelets and shape"])
    expect(page.locator("#method")).to_have_value("radon-gabor")
    page.go_back()

    page.locator(".columns section").last.locator(".tile a").first.click()
    page.wait_for_load_state()
    page.locator("[data-pair]").nth(4).hover()
    expect(page.locator(".lit")).to_have_count(2)
    page.get_by_role("link", name="Results").click()
    expect(page.locator(".columns h1")).to_have_count(2)


def test_ignoring_colour_and_being_told_that_nothing_is_similar(page, tmp_path):
    kinds = ("denim", "herringbone", "leather", "linen", "moss", "sand")
    dyed = np.asarray(Image.open(BytesIO(materials()["denim/denim-12.jpg"])))[..., ::-1] * 0.7
    write(tmp_path, {"dyed.png": encode(dyed), "brick.jpg": materials()["brick/brick-01.jpg"]})
    create_collection(page, "Cloth")
    drop(page, "[data-upload-zone]", write(tmp_path / "cloth", few_materials(kinds, cuts=8)))
    expect(page.locator("#counts")).to_have_text("48 images")

    page.get_by_label("Colour matters").fill("0")
    drop(page, "[data-query-zone]", tmp_path / "dyed.png")
    expect(page.locator(".caption").first).to_contain_text("denim")
    expect(page.get_by_label("Colour matters")).to_have_value("0")

    drop(page, "[data-query-zone]", tmp_path / "brick.jpg")
    expect(page.get_by_text("Nothing here is really similar")).to_be_visible()
