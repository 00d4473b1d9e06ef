import re
import runpy
from pathlib import Path

import pytest

import hornbook
from hornbook import models

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_catalogue_page_is_current():
    page = runpy.run_path(str(ROOT / "docs" / "catalogue.py"))["page"]()
    assert (ROOT / "docs" / "catalogue.md").read_text("utf-8").strip() == page, "run: make catalogue"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_python_names_exist(page):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+|LICENSE)[)#]", text):
        assert (page.parent / link).exists(), link
    for name in re.findall(r"\bhornbook\.(\w+)\(", text):
        assert hasattr(hornbook, name)
    for module, names in re.findall(r"^from (hornbook[\w.]*) import ([\w, ]+)", text, re.MULTILINE):
        for name in names.replace(",", " ").split():
            assert hasattr(__import__(module, fromlist=[name]), name)


def test_every_exported_model_imports():
    assert all(getattr(models, name) for name in models.__all__)
