"""One studio and one browser serve all these tests, which therefore run on one worker."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.xdist_group("studio"))


@pytest.fixture(scope="session")
def studio(tmp_path_factory):
    """A running studio: its working `folder`, its `url` with the token, and its `origin`."""
    folder = tmp_path_factory.mktemp("studio")
    command = [sys.executable, "-m", "hornbook", "studio", folder, "--no-browser", "--json", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            yield SimpleNamespace(folder=folder, url=url, origin=f"http://{urlsplit(url).netloc}")
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which must end before other tests start theirs."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def window(browser, studio):
    """A window takes Chromium a second to open, so a blank tab keeps this one open between tests."""
    context = browser.new_context(base_url=studio.origin)
    context.new_page()
    return context


@pytest.fixture
def page(window, studio):
    """A new tab that has the token. The test fails if a script fails, or if anything is asked of another host."""
    window.clear_cookies()
    window.request.get(studio.url)
    tab = window.new_page()
    tab.set_default_timeout(60_000)
    faults = []
    own = (studio.origin, "data:", "blob:")
    tab.on("pageerror", faults.append)
    tab.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield tab
    for opened in window.pages[1:]:
        opened.close()
    assert not faults
