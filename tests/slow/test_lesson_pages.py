"""Every lesson's page in a real browser, in both languages, on a phone's width and a laptop's."""

import re
from pathlib import Path

import pytest

import hornbook
from hornbook.lessons import course

MEASURE = (Path(__file__).parent.parent / "report" / "measure.js").read_text("utf-8")
FLAWS = ("beyond the window", "tiny text in a plot", "clipped text in a plot", "overlapping text in a plot")


@pytest.mark.parametrize("chapter", course.CHAPTERS, ids=lambda chapter: chapter.__name__.rpartition(".")[2])
def test_no_page_has_a_flaw(chapter, in_browser):
    pages = {}
    for concept in chapter.CONCEPTS:
        for lang, width in (("en", 390), ("zh", 1280)):
            every_frame = re.sub("(?s)<script>.*</script>", "", hornbook.show(concept.name, lang=lang).html())
            pages[concept.name, lang] = (every_frame, width)
    seen = in_browser(pages, MEASURE)
    found = {(*key, flaw): page["flaws"][flaw] for key, page in seen.items() for flaw in FLAWS if page["flaws"][flaw]}
    assert not found, "\n".join(f"{key}: {places}" for key, places in found.items())
