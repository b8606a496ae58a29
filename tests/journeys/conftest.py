import pytest

from tests.browser import NO_BROWSER, chromium


@pytest.fixture(scope="package")
def browser():
    """One Chromium for all journeys. It closes after them, since Playwright's event loop blocks others."""
    with pytest.MonkeyPatch.context() as patch, chromium() as launched:
        # Django would take that loop, which runs in this thread, for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        yield launched or pytest.fail(f"{NO_BROWSER} `make test-slow` does that.", pytrace=False)
