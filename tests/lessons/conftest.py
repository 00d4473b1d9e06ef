import json
import re

import pytest

from hornbook.lessons.steps import Animation, Matrix, Picture, Plot


@pytest.fixture
def check_lesson(monkeypatch):
    """Checks a lesson's text, JSON and page. The plots are drawn on their axes, but not laid out, which is slow."""
    from matplotlib.figure import Figure

    axes = Figure().add_subplot()

    def draw_only(draw, *_):
        axes.clear()
        draw(axes)
        return "<svg></svg>"

    def check(lesson):
        fields = json.loads(json.dumps(lesson.to_dict()))
        assert fields["result"]
        assert len(fields["steps"]) > 1
        assert all(step["title"] and step["text"] for step in fields["steps"])
        assert not re.search(r"\\[a-z]{2}|\bnan\b", lesson.text())
        parts = [part for step in lesson.steps for part in step.parts]
        assert any(isinstance(part, Plot | Picture | Matrix | Animation) for part in parts)
        for part in parts:
            if isinstance(part, Animation):
                part.frames[1:-1] = []
        with monkeypatch.context() as patch:
            patch.setattr("hornbook.report.plots.drawn", draw_only)
            assert lesson.html().count('<section class="frame">') == len(lesson.steps)

    return check
