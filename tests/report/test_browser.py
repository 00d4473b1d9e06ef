"""Reports in a real browser, on a phone's width and a laptop's."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import hornbook

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LABELS = ["很长很长的中文类别名称" * 3, "<script>document.title='run'</script>", "$x$"]

_MEASURE = """<script>onload = () => document.body.textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentDocument: page, clientWidth}) => ({
    title: page.title,
    overflow: page.documentElement.scrollWidth - clientWidth,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    pictures: page.querySelectorAll("svg, img").length,
    text: page.body.textContent,
  })))</script>"""


@pytest.fixture
def results():
    rng, classes = np.random.default_rng(0), np.arange(30) % 3
    labels = [LABELS[number] for number in classes]
    table = {"花瓣的长度": classes + rng.normal(size=30), "宽度": rng.normal(size=30), "类别": labels}
    pictures = rng.integers(256, size=(30, 16, 16), dtype=np.uint8)
    return [
        hornbook.train("logistic", table, target="类别", quiet=True),
        hornbook.train("resnet", (pictures, labels), size="tiny", steps=2, quiet=True),
        hornbook.train("bow", ([f"今天 {label}" * 20 for label in labels], labels), quiet=True),
        hornbook.compare(table, "knn", "logistic", target="类别", quiet=True),
    ]


def test_a_notebook_shows_the_report(results):
    for result in results:
        (page,) = re.findall(r'^<iframe sandbox srcdoc="([^"]*)"', result._repr_html_())
        assert html.unescape(page) == result.report.read_text("utf-8")


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_reports_fit_the_window_and_show_labels_as_typed(results, tmp_path):
    pages = [html.escape(result.report.read_text("utf-8")) for result in results]
    frames = [f'<iframe width="{width}" srcdoc="{page}"></iframe>' for width in (360, 1280) for page in pages]
    Path("all.html").write_text(f'<meta charset="utf-8">{_MEASURE}{"".join(frames)}', "utf-8")
    switches = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={tmp_path / 'profile'}"]
    switches += ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    switches += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    done = subprocess.run(
        [BROWSER, *switches, "--dump-dom", (tmp_path / "all.html").as_uri()],
        capture_output=True,
        timeout=120,
        check=True,
    )
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout.decode(), re.DOTALL)[1]))
    assert len(seen) == len(frames)
    assert all(page["overflow"] <= 0 and not page["broken"] and page["title"] != "run" for page in seen)
    for page in seen[:3]:
        assert page["pictures"]
        assert all(label in page["text"] for label in LABELS)
