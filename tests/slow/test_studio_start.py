import shlex
import sys
import time
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

import hornbook

BROWSER = """
import pathlib, sys, urllib.request
status = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).status
pathlib.Path("partial").write_text(f"{status} {sys.argv[1]}")
pathlib.Path("partial").rename("opened")
"""


def test_a_browser_that_waits_for_its_page_gets_it_by_a_ticket_and_never_sees_the_token(monkeypatch):
    Path("browser.py").write_text(BROWSER)
    monkeypatch.setenv("BROWSER", f"{shlex.quote(sys.executable)} browser.py %s")
    get = build_opener(ProxyHandler({})).open
    checked = []

    def check(url):
        end = time.monotonic() + 60
        while not Path("opened").exists() and time.monotonic() < end:
            time.sleep(0.05)
        status, address = Path("opened").read_text().split()
        assert status == "200"
        assert url.partition("=")[2] not in address
        with pytest.raises(HTTPError, match="401"):
            get(address)
        checked.append(get(url).status)
        raise KeyboardInterrupt

    hornbook.studio.start(port=0, on_ready=check)
    assert checked == [200]


def test_a_studio_that_cannot_start_says_so(capfd):
    with pytest.raises(hornbook.HornbookError, match="did not start"):
        hornbook.studio.start("-missing", browser=False)
    assert "-missing is not a folder" in capfd.readouterr().err
