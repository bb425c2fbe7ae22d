import pytest
from playwright.sync_api import expect, sync_playwright

from tests.sites import program

expect.set_options(timeout=40_000)


@pytest.fixture
def expected_statuses():
    """The refusals that a test provokes."""
    return set()


@pytest.fixture
def watch(site, expected_statuses):
    """Fails the test if a page logs an error, breaks the security policy or calls another host."""
    faults = []

    def watch(page):
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda m: "Security Policy" in m.text and faults.append(m.text))
        page.on(
            "response",
            lambda r: r.status >= 400 and r.status not in expected_statuses and faults.append(r),
        )
        page.on("request", lambda r: site.url in r.url or faults.append(r))
        return page

    yield watch
    assert not faults


@pytest.fixture
def visitor(page, watch):
    """Opens a browser window of someone else."""
    return lambda: watch(page.context.browser.new_page())


@pytest.fixture
def page(site, watch):
    """A page on a running site, signed in as its first admin, that must log no error."""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    # Each further process would only load the same code again.
    site.environment |= {"TEXSITE_WORKERS": "1", "TEXSITE_WEB_PROCESSES": "1"}
    with site.serving(), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1360, "height": 850})
        page.set_default_timeout(20_000)
        watch(page)
        page.goto(site.welcome_link)
        page.get_by_label("Username").fill("first")
        for field in page.locator("[type=password]").all():
            field.fill("a long pass phrase")
        page.get_by_role("button", name="Create account").click()
        page.wait_for_url(site.url)
        yield page
        browser.close()
    assert "Traceback" not in site.log.read_text()
