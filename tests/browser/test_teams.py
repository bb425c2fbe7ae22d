import re

from playwright.sync_api import expect

from tests.browser.gestures import fits, open_collection
from tests.rasters import geotiff, landscape
from tests.samples import few_materials


def test_from_an_invitation_to_a_comment(page, site, visitor):
    page.get_by_role("link", name="People").click()
    page.get_by_text("New team").click()
    page.get_by_label("Name", exact=True).fill("Lab")
    page.get_by_role("button", name="Create team").click()
    page.get_by_label("Who it is for").fill("A colleague")
    page.get_by_role("checkbox", name="Lab").check()
    page.get_by_role("button", name="Make an invitation link").click()

    guest = visitor()
    guest.goto(page.get_by_label("Invitation for").input_value())
    guest.get_by_label("Username").fill("second")
    for field in guest.locator("[type=password]").all():
        field.fill("another pass phrase")
    guest.keyboard.press("Enter")
    expect(guest.get_by_text("No collection has been opened to you")).to_be_visible()

    open_collection(page, site, "Cloth", few_materials())
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Person or team").select_option(label="Lab")
    page.get_by_role("button", name="Give access").click()
    guest.reload()
    guest.get_by_role("link", name="Cloth").click()
    expect(guest.locator(".tile")).to_have_count(12)
    expect(guest.get_by_text("Add images")).to_have_count(0)

    page.get_by_role("link", name="Cloth").click()
    page.get_by_role("button", name="Find similar").first.click()
    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_label("Title").fill("Oak for the hall")
    page.get_by_role("button", name="Share").click()
    guest.get_by_role("link", name="Shared").click()
    guest.get_by_role("link", name="Oak for the hall").click()
    guest.set_viewport_size({"width": 390, "height": 760})
    guest.get_by_text("Comment", exact=True).nth(1).click()
    guest.get_by_role("textbox").first.fill("This one")
    guest.get_by_role("button", name="Post").first.click()
    expect(guest.locator(".tile").nth(1)).to_contain_text("This one")
    assert fits(guest)
    page.reload()
    page.emulate_media(media="print")
    expect(page.get_by_text("This one")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_a_link_with_a_password_shows_a_map_and_keeps_its_token(page, site, visitor):
    open_collection(page, site, "Land", {"a.tif": geotiff(landscape())})
    page.get_by_role("link", name="a.tif").click()
    page.get_by_role("link", name="Partition").click()
    page.locator("main .button.primary").click()
    page.get_by_role("link", name="Share", exact=True).click()
    page.get_by_label("Password").fill("open sesame")
    page.get_by_role("button", name="Share").click()
    link = page.get_by_label("Address of this page").input_value()

    guest, referers = visitor(), set()
    guest.on("request", lambda request: referers.add(request.headers.get("referer")))
    guest.goto(link)
    guest.get_by_label("Password").fill("open sesame")
    guest.keyboard.press("Enter")
    expect(guest.locator("#viewer")).to_have_attribute("data-shown", re.compile("classes"))
    assert not any("/s/" in referer for referer in referers - {None})


def test_the_api_reference_is_served_locally(site, visitor):
    guest = visitor()
    guest.goto(f"{site.url}api/docs/")
    guest.get_by_text("/api/v1/me/").click()
    expect(guest.get_by_text("Whose token this is.")).to_be_visible()
