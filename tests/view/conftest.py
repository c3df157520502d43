import shutil

import pytest

from benchmarks.browser import chromium


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop in this thread, so it must not outlive the module."""
    if not shutil.which("chromium"):
        pytest.skip("no chromium on the PATH: install Debian's package of that name")
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A tab that fails the test on a script error, a blocked load or a request to the network."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(15_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request))
    yield page
    page.close()
    assert not faults
