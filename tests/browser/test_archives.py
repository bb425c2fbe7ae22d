"""Two archives, end to end: a lab's share of micrographs, and a wholesaler's catalogue."""

from io import BytesIO

import numpy as np
import pytest
from playwright.sync_api import expect

from retrieval.imaging import augmentations, read_picture
from tests.browser.gestures import create_collection, drag, drop, fits, open_collection
from tests.micrographs import BAR, fei, grains, with_bar
from tests.samples import few_materials, materials, write


@pytest.fixture
def site(site):
    site.environment["TEXSITE_LINK_ROOTS"] = str(site.folder / "shares")
    return site


def import_sheet(page, folder, text):
    page.get_by_role("link", name="Metadata").click()
    page.get_by_label("CSV, XLSX").set_input_files(
        write(folder, {"a.csv": text.encode()}) / "a.csv"
    )
    page.get_by_role("button", name="Preview").click()


def test_a_lab(page, site):
    def micrograph(size, metres, seed):
        return fei(with_bar(grains(size / metres, seed), f"{metres * 1e6} um"), metres)

    sizes = {"A": 20e-6, "B": 40e-6, "C": 80e-6}
    files = {
        f"{name}/{name}{n}.tif": micrograph(size, n * 1e-6, n)
        for name, size in sizes.items()
        for n in (2, 4)
    }
    share = write(site.folder / "shares/sem", files)
    create_collection(page, "Steel")
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Folder on the server").fill(str(share))
    page.keyboard.press("Enter")
    expect(page.get_by_text("Scanned")).to_be_visible()
    write(share, {"B/B1.tif": micrograph(40e-6, 1e-6, 7)})
    page.get_by_role("button", name="Rescan").click()
    page.get_by_role("link", name="Steel").click()
    expect(page.locator("#counts")).to_have_text("7 images")

    rows = "".join(f"{path[2:]};{path[0]};1,5\n" for path in [*files, "B/B1.tif", "D/D9.tif"])
    import_sheet(page, site.folder, f"Samples\n\nImage;Alloy;Load\n{rows}")
    expect(page.get_by_text("Row 11: D9.tif")).to_be_visible()
    page.get_by_role("button", name="Import").click()

    page.get_by_role("link", name="A/A2.tif").click()
    expect(page.get_by_role("img", name="Scale bar of 100 µm")).to_be_visible()
    page.get_by_role("link", name="Ignore areas").click()
    drag(page, "#canvas", (0.1, 0.1), (0.2, 0.15))
    page.get_by_label("Bottom").fill(str(BAR))
    page.get_by_role("button", name="Save and index again").click()
    expect(page.get_by_role("img", name="Ignored areas").locator("path")).to_have_count(2)
    page.get_by_role("link", name="Steel").click()
    expect(page.get_by_text("Indexing")).to_have_count(0)

    # At 1 µm a pixel, alloy A looks just like B at 2 µm and C at 4 µm.
    site.json("search", share / "A/A2.tif", "--collection", "Steel")  # waits for the indexing
    drop(page, "[data-query-zone]", write(site.folder, {"q": micrograph(20e-6, 1e-6, 9)}) / "q")
    expect(page.get_by_text("at the same physical size")).to_be_visible()
    expect(page.locator(".caption").first).to_contain_text("Alloy: A")
    page.wait_for_load_state()
    page.get_by_label("Any physical size").check()
    expect(page.locator(".caption").first).not_to_contain_text("Alloy: A")


def test_a_wholesaler_with_a_phone(page, site, watch):
    files = few_materials(("brick", "denim", "oak", "moss", "linen", "sand"))
    open_collection(page, site, "Catalogue", files)
    rows = "".join(f"{path},00{path[:3]},{len(path)}\n" for path in files)
    import_sheet(page, site.folder, f"Photo,Product,Price\n{rows}")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("Take a photo")).to_be_hidden()

    screen = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}
    state = page.context.storage_state()
    phone = watch(page.context.browser.new_page(storage_state=state, **screen))
    phone.goto(page.url)
    sample = read_picture(BytesIO(materials()["denim/denim-11.jpg"]))
    photo = augmentations.handheld(sample, np.random.default_rng(3)).to_jpeg(80)
    with phone.expect_file_chooser() as chooser:
        phone.get_by_text("Take a photo").tap()
    assert chooser.value.element.get_attribute("capture") == "environment"
    chooser.value.set_files({"name": "image.jpg", "mimeType": "image/jpeg", "buffer": photo})
    expect(phone.locator(".caption").first).to_contain_text("Product: 00den")
    phone.wait_for_load_state()
    phone.get_by_label("Show one image for each").select_option("Product")
    expect(phone.locator(".caption")).to_have_count(6)
    phone.get_by_text("Collections and filters").tap()
    phone.get_by_label("Price to").fill("16")
    phone.get_by_role("button", name="Apply").tap()
    expect(phone.locator(".caption")).to_have_count(3)
    assert fits(phone)
