import re

from tests.samples import write


def drop(page, selector, *paths):
    """Drag files or folders from the desktop onto an element."""
    page.wait_for_load_state()
    box = page.locator(selector).bounding_box()
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        event = {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        session.send("Input.dispatchDragEvent", event)


def paste(page, data):
    page.wait_for_load_state()
    page.evaluate(
        """bytes => {
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.jpg"));
            document.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
        }""",
        list(data),
    )


def create_collection(page, name, method=None):
    page.get_by_role("link", name="New collection").click()
    page.get_by_label("Name", exact=True).fill(name)
    if method:
        page.get_by_text("Choose the method yourself").click()
        page.get_by_label("Main method").select_option(label=method)
    page.get_by_role("button", name="Create collection").click()
    page.wait_for_url(re.compile(r"/collections/\d+/$"))


def drag(page, selector, start, end):
    """Drag across a picture, between two points given as shares of its sides."""
    page.wait_for_load_state()
    page.locator(selector).scroll_into_view_if_needed()
    to_screen = """(svg, [x, y]) => new DOMPoint(x * svg.viewBox.baseVal.width,
        y * svg.viewBox.baseVal.height).matrixTransform(svg.getScreenCTM()).toJSON()"""
    first, last = (page.locator(selector).evaluate(to_screen, list(at)) for at in (start, end))
    page.mouse.move(first["x"], first["y"])
    page.mouse.down()
    page.mouse.move(last["x"], last["y"], steps=3)
    page.mouse.up()


def fits(page):
    """Whether the page needs no scrolling sideways."""
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def open_collection(page, site, name, files):
    site.json("ingest", write(site.folder / name, files), "--collection", name)
    page.goto(site.url)
    page.get_by_role("link", name=re.compile(f"^{name}")).click()
    page.wait_for_load_state()
