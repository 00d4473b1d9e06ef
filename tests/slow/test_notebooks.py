"""Every cell of the course's notebooks, with none of the work cut."""

import runpy
from pathlib import Path

import pytest

COURSE = runpy.run_path(str(Path(__file__).parent.parent / "docs" / "test_course.py"))


@pytest.mark.parametrize("name", COURSE["ENGLISH"])
def test_every_cell_of_a_notebook_has_something_to_display(name, cli):
    for shown in COURSE["run_cells"](COURSE["code_cells"](name), cli):
        assert shown if isinstance(shown, str) else "<iframe" in shown._repr_html_()
