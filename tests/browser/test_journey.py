import re

from playwright.sync_api import expect

from tests.browser.gestures import create_collection, drop, paste
from tests.samples import damaged_png, few_materials, materials, truncated_jpeg, write


def best_folders(page, count):
    names = page.locator(".caption .folder").all_inner_texts()[:count]
    return {name.split("/")[-1] for name in names}


def test_from_a_dropped_folder_to_search_results(page, tmp_path):
    files = dict(materials()) | {
        "cut.jpg": truncated_jpeg(),
        "bad.png": damaged_png(),
        "notes.txt": b"text",
    }
    query = write(tmp_path, {"query.jpg": files.pop("oak/oak-05.jpg")}) / "query.jpg"
    folder = write(tmp_path / "samples", files)
    create_collection(page, "Samples")

    drop(page, "[data-upload-zone]", folder)
    expect(page.get_by_text("Upload finished: 143 added, 3 not added.")).to_be_visible()
    expect(page.locator("#counts")).to_have_text("143 images · 1 unreadable")
    page.reload()
    expect(page.locator("[data-refused] dd")).to_have_text(
        [re.compile("not an image|cut short")] * 2
    )
    expect(page.locator(".tile")).to_have_count(60)

    page.get_by_label("Choose folder").set_input_files(folder)
    expect(page.get_by_text("143 already in this collection")).to_be_visible()

    drop(page, "[data-query-zone]", folder)
    expect(page.get_by_text("That is a folder")).to_be_visible()
    drop(page, "[data-query-zone]", query)
    expect(page.locator(".query")).to_contain_text("query.jpg")
    assert best_folders(page, 11) == {"oak"}
    oak_search = page.url
    for count in (120, 143):
        page.locator(".more").scroll_into_view_if_needed()
        expect(page.locator(".tile")).to_have_count(count)

    paste(page, materials()["brick/brick-01.jpg"])
    expect(page.locator(".query")).to_contain_text("pasted.jpg")
    assert best_folders(page, 10) == {"brick"}
    page.go_back()
    expect(page).to_have_url(oak_search)
    assert best_folders(page, 11) == {"oak"}

    page.locator(".tile a").first.click()
    page.get_by_role("link", name="Open image").click()
    expect(page.get_by_role("img", name="The grain runs at")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#counts")).to_contain_text("142 images")


def test_the_demo_can_be_searched_by_keyboard(page):
    page.get_by_role("button", name="Try the demo").click()
    expect(page.locator("#counts")).to_have_text("144 images")
    page.reload()
    page.locator(".tile a").first.focus()
    kind = page.locator(".tile a").first.get_attribute("title").split("/")[0]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Most similar")).to_be_visible()
    assert best_folders(page, 8) == {kind}
    page.get_by_role("link", name="Texsite").click()
    expect(page.get_by_role("link", name="Demo: aerial scene")).to_be_visible()


def test_pages_fit_a_phone(page, tmp_path):
    files = sorted(write(tmp_path / "in", few_materials()).rglob("*.jpg"))
    overflow = "document.documentElement.scrollWidth - innerWidth"
    page.set_viewport_size({"width": 360, "height": 740})
    create_collection(page, "Samples")
    page.wait_for_load_state()
    page.get_by_label("Choose files").set_input_files(files)
    expect(page.locator(".tile")).to_have_count(12)
    assert page.evaluate(overflow) == 0
    page.get_by_label("Choose image").set_input_files(files[0])
    expect(page.locator(".caption")).to_have_count(12)
    assert page.evaluate(overflow) == 0
    page.locator(".tile a").first.click()
    expect(page.locator(".rose")).to_be_visible()
    assert page.evaluate(overflow) == 0
    page.get_by_role("link", name="Open image").click()
    expect(page.locator(".plot")).to_be_visible()
    assert page.evaluate(overflow) == 0
