import re

import numpy as np
import rasterio
from playwright.sync_api import expect

from tests.browser.gestures import create_collection, drop, fits
from tests.rasters import FOREST, SAND, SHORE, WATER, WIDTH, geotiff, landscape
from tests.samples import write


def click(page, place, **options):
    """The image is wider than the map, so it fills its width and is centred in its height."""
    box = page.locator("#viewer").bounding_box()
    scale = box["width"] / WIDTH
    position = {"x": place[0] * scale, "y": box["height"] / 2 + (place[1] - 205) * scale}
    page.locator("#viewer").click(position=position, **options)


def test_from_an_orthophoto_to_a_table_of_hectares(page, tmp_path):
    files = {"a.tif": geotiff(landscape()), "b.tif": geotiff(landscape(1, shore=100))}
    create_collection(page, "Orthophotos")
    drop(page, "[data-upload-zone]", write(tmp_path / "in", files))
    page.locator(".tile a[title$='a.tif']").click()
    page.get_by_role("link", name="Partition").click()
    page.get_by_role("button", name="Prepare").click()
    viewer, legend = page.locator("#viewer"), page.get_by_role("list", name="Legend")
    expect(viewer).to_have_attribute("data-shown", "classes 0")

    click(page, SAND)
    expect(legend).to_contain_text("54.")
    expect(page.locator("#position")).to_contain_text("UTM zone 33N")
    expect(page.locator("#scale")).to_contain_text(" m")
    click(page, WATER)
    expect(legend).to_contain_text(re.compile(r"5[78]\."))
    page.get_by_role("button", name="Undo").click()
    expect(legend).to_contain_text("54.")
    click(page, FOREST, button="right")
    page.get_by_role("switch", name="Heat map").check()
    expect(viewer).to_have_attribute("data-shown", "heat 4")
    page.reload()
    expect(page.locator(".pin")).to_have_count(2)

    page.get_by_text("Cluster", exact=True).click()
    page.get_by_role("slider", name="Classes").fill("3")
    expect(legend.get_by_role("listitem")).to_have_count(3)
    expect(page.locator("#dendrogram .guide")).to_have_count(1)
    legend.get_by_label("Class name").first.fill("Open land")
    page.keyboard.press("Enter")
    legend.get_by_label("Merge into").last.select_option(label="Open land")
    expect(legend.get_by_role("listitem")).to_have_count(2)

    page.get_by_role("button", name="Separate merged classes").click()
    expect(legend.get_by_role("listitem")).to_have_count(3)
    page.keyboard.press("Control+z")
    expect(legend.get_by_role("listitem")).to_have_count(2)

    page.locator("summary", has_text="Export").click()
    page.get_by_label("Format").select_option("tif")
    legend.get_by_label("Class name").last.fill("Trees")  # Only the click on Export sends it.
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    with rasterio.open(download.value.path()) as dataset:
        assert np.unique(dataset.read()).tolist() == [1, 2]
        assert dataset.tags(1)["CLASS_2"] == "Trees"

    page.get_by_text("Use on other images").click()
    page.get_by_label("Save the examples as").fill("Cover")
    page.get_by_role("button", name="Save set").click()
    page.get_by_role("button", name="Apply to all 2 images").click()
    expect(page.get_by_role("columnheader", name="Open land")).to_be_visible()
    expect(page.get_by_role("link", name="Download the table")).to_be_visible()

    expect(page.get_by_role("row", name="Less overlap")).to_be_visible()

    page.set_viewport_size({"width": 360, "height": 740})
    page.get_by_role("link", name="in/b.tif", exact=True).click()
    expect(viewer).to_have_attribute("data-shown", "classes 0")
    assert fits(page)
    page.get_by_label("Unit of area").select_option("acres")
    expect(legend).to_contain_text("acres")
    check_and_report(page)


def check_and_report(page):
    page.get_by_role("link", name="Check accuracy").click()
    page.get_by_label("Points").fill("20")
    page.get_by_role("button", name="Check accuracy").click()
    page.wait_for_url("**/1/")
    page.route("**/1/", lambda route: route.abort(), times=1)
    page.keyboard.press("?")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.wait_for_url("**/2/")
    assert fits(page)
    page.keyboard.press("ArrowLeft")
    for number in range(1, 21):
        page.wait_for_url(f"**/{number}/")
        x = int(re.search(r"at (\d+),", page.locator("footer").inner_text())[1])
        page.keyboard.press("2" if x < SHORE else "1")
    expect(page.locator("#accuracy")).to_contain_text(re.compile(r"100\.0 ± .* 20\s+random"))

    page.get_by_role("checkbox", name="Open land").check()
    page.get_by_role("button", name="Measure particles").click()
    expect(page.get_by_text("Cut by an edge")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="All tables as XLSX").click()
    assert download.value.suggested_filename == "Cover.xlsx"
    assert fits(page)
    page.emulate_media(media="print")
    expect(page.get_by_role("button")).to_have_count(0)
    expect(page.get_by_alt_text("The classes of all")).not_to_have_js_property("naturalWidth", 0)


def test_a_large_upload_carries_on_after_a_dropped_connection(page, tmp_path):
    big = write(tmp_path, {"big.tif": geotiff(np.tile(landscape(), (8, 6, 1)))}) / "big.tif"
    offsets = []

    def flaky(route):
        offsets.append(int(route.request.url.split("=")[1]) // 2**20)
        route.abort() if len(offsets) == 2 else route.continue_()

    page.context.route("**/uploads/*/?offset=*", flaky)
    page.reload()
    create_collection(page, "Large")
    drop(page, "[data-upload-zone]", big)
    expect(page.locator("#counts")).to_have_text("1 image")
    assert offsets == [0, 16, 16, 32]
