"""One tab of a real browser, with JavaScript off, for every test of a page."""

import shutil

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="session")
def tab():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or pytest.skip("no chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser.new_page(java_script_enabled=False)


@pytest.fixture
def visit(tab):
    def visit(file, *, width=1100, unfold=False, color_scheme="light"):
        """Show a file, which must fetch nothing."""
        tab.set_viewport_size({"width": width, "height": 800})
        tab.emulate_media(color_scheme=color_scheme)
        requests.clear()
        tab.goto(file.as_uri())
        assert requests == [tab.url]
        if unfold:
            tab.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        return tab

    def note(request):
        requests.append(request.url)

    requests = []
    tab.on("request", note)
    yield visit
    tab.remove_listener("request", note)
