"""Files that need a word from the person who brings them."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.gestures import create_collection, drag, drop
from tests.rasters import PRJ, WORLD, landscape
from tests.samples import encode, noise, write, zip_with_name


def test_a_zip_a_map_a_scale_bar_and_a_sheet(page, site):
    collared = np.pad(landscape()[:100, 200:320], [(100, 0), (0, 0), (0, 0)])
    files = {"map.pgw": WORLD, "map.png": encode(collared), "map.prj": PRJ}
    files["wood.zip"] = zip_with_name("Гляди.png".encode("cp866"), encode(noise(shape=(400, 400))))
    create_collection(page, "Mixed")
    collection = page.url
    drop(page, "[data-upload-zone]", *(write(site.folder, files) / name for name in files))
    page.get_by_label("How should the names in wood.zip").select_option(label="Cyrillic: Гляди.png")
    page.get_by_role("button", name="Add it so").click()
    expect(page.locator("#counts")).to_have_text("2 images")
    expect(page.get_by_text("Indexing")).to_have_count(0)
    page.reload()
    expect(page.get_by_text("wood.zip")).to_have_count(0)

    page.get_by_role("link", name="map.png").click()
    expect(page.get_by_text("2 m a pixel, from its georeference")).to_be_visible()
    expect(page.get_by_text("50% of the image, is left out")).to_be_visible()
    page.get_by_role("button", name="Count it as data").click()
    expect(page.get_by_role("button", name="Leave it out")).to_be_visible()

    page.goto(collection)
    page.get_by_role("link", name="Гляди.png").click()
    page.get_by_role("link", name="Pixel size").click()
    drag(page, "#ruler", (0.25, 0.5), (0.75, 0.51))
    page.keyboard.type("10 µm\n")
    expect(page.get_by_text("50 nm a pixel, set by hand")).to_be_visible()

    page.goto(collection)
    page.get_by_role("link", name="Metadata").click()
    sheet = write(site.folder, {"a.csv": "Файл;Код\nГляди.png;12\n".encode("cp1251")}) / "a.csv"
    page.get_by_label("CSV, XLSX").set_input_files(sheet)
    page.get_by_role("button", name="Preview").click()
    page.get_by_label("Encoding").select_option("cp1251")
    page.get_by_role("button", name="Read it again").click()
    page.get_by_role("combobox", name="Код", exact=True).select_option("text")
    page.get_by_role("button", name="Import").click()  # It shows the correction first.
    expect(page.get_by_text("Код (text)")).to_be_visible()
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="Гляди.png").click()
    expect(page.locator(".readings").get_by_text("12", exact=True)).to_be_visible()
