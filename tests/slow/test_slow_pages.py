"""The pages of the manual that take longest to follow."""

import runpy
from pathlib import Path

import pytest

READER = runpy.run_path(str(Path(__file__).parent.parent / "docs" / "test_pages.py"))


@pytest.mark.parametrize("page", READER["SLOW"], ids=lambda page: page.name)
def test_a_reader_can_follow_the_page(page, cli, monkeypatch):
    READER["follow"](page, cli, monkeypatch)
