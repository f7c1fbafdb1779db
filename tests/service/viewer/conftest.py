import pytest

from tests.support.browser import chromium, watched_page


# Playwright keeps an event loop running in this thread, which other modules must not find.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with watched_page(browser, reduced_motion="reduce") as page:
        yield page
