import re

import pytest

import hornbook
from hornbook.i18n import language

HEADING = re.compile(r"<h2>(.*?)</h2>")
CHINESE = re.compile(r"[\u4e00-\u9fff]")


@pytest.mark.usefixtures("blank_plots")
@pytest.mark.parametrize("model", ["naive-bayes", "kmeans", "bow"])
def test_a_report_in_chinese_has_no_english_heading(model):
    with language("zh"):
        run = hornbook.train(model, quiet=True)
    headings = HEADING.findall((run.path / "report.html").read_text("utf-8"))
    assert len(headings) > 2
    assert [heading for heading in headings if not CHINESE.search(heading)] == []
