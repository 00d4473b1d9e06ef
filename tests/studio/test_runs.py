import csv
import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import hornbook

SAVED = Path(__file__).parent.parent / "verbs" / "format-1"
PRYING_REPORT = """<h1>The ridge report</h1><p></p><script>
const attempts = [() => parent.document.title, () => document.cookie, () => localStorage.length, () => fetch("/runs")];
Promise.allSettled(attempts.map(async (attempt) => attempt())).then(
  (outcomes) => (document.querySelector("p").textContent = outcomes.map((each) => each.status).join(" ")),
);
</script>"""


@pytest.fixture(scope="module")
def saved(studio):
    folder = studio.folder / "已存 <b>#1"
    for name in ("ridge", "lasso", "ngram", "gpt-chat", "fcn"):
        shutil.copytree(SAVED / name, folder / name)
    (folder / "ridge" / "report.html").write_text(PRYING_REPORT)
    (folder / "torn").mkdir()
    (folder / "torn" / "run.json").write_text("{")
    return folder


def open_run(page, name):
    page.goto("/runs")
    page.get_by_role("link", name=f"已存 <b>#1/{name}").click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def test_runs_are_found_and_compared_and_a_damaged_one_says_why(page, saved):
    page.goto("/runs")
    page.get_by_text("Compare two runs").click()
    for label, name in (("First run", "ridge"), ("Second run", "lasso")):
        page.get_by_label(label).click()
        page.get_by_role("option", name=f"#1/{name}").last.click()
        expect(page.get_by_role("option")).to_have_count(0)
    expect(page.get_by_role("row", name="model ridge lasso")).to_be_visible()
    page.wait_for_url("**second=*")
    page.get_by_label("Find by name").fill("已存 damaged")
    expect(page.locator(".run-card")).to_have_count(1)
    page.locator(".run-card").click()
    expect(page.get_by_role("alert")).to_contain_text("run.json is missing or damaged")
    assert page.request.get("/runs/..%2Felsewhere").status == 404


def test_a_form_predicts_inspects_and_downloads(page, saved):
    columns = json.loads((saved / "ridge" / "run.json").read_bytes())["schema"]["columns"]
    row = {column["name"]: 1.5 for column in columns}
    expected = hornbook.predict(saved / "ridge", row)
    open_run(page, "ridge")
    for name in row:
        page.get_by_label(name, exact=True).fill("1.5")
    page.keyboard.press("Enter")
    expect(page.locator(".run-answer")).to_have_text(f"{expected:.4g}")
    (written,) = csv.DictReader(io.StringIO(downloaded(page, "Download the predictions").decode("utf-8-sig")))
    assert float(written["prediction"]) == pytest.approx(expected)
    press(page, "Look inside the model")
    expect(page.frame_locator(".run-result iframe").locator("h1")).to_have_text("Inside ridge")

    page.get_by_label(next(iter(row)), exact=True).fill("<i>")
    press(page, "Predict")
    expect(page.get_by_role("alert").filter(has_text="'<i>', which is not a number")).to_be_visible()
    page.get_by_role("tab", name="Report").click()
    expect(page.frame_locator("iframe[title=Report]").locator("h1")).to_have_text("The ridge report")
    expect(page.frame_locator("iframe[title=Report]").locator("p")).to_have_text(" ".join(["rejected"] * 4))


@pytest.mark.slow
def test_a_language_model_generates_and_exports(page, saved):
    open_run(page, "ngram")
    page.get_by_label("The text to continue").fill("the cat")
    page.get_by_label("Seed").fill("3")
    press(page, "Generate")
    expect(page.locator(".run-text")).to_have_text(hornbook.generate(saved / "ngram", "the cat", n=200, seed=3))
    page.get_by_role("tab", name="Use it elsewhere").click()
    assert b"\\data\\" in downloaded(page, "Download as arpa")


@pytest.mark.slow
def test_generated_rows_hold_no_formula_for_a_spreadsheet(page, saved):
    record = shutil.copytree(SAVED / "gan-simulate", saved / "rows") / "run.json"
    record.write_text(record.read_text("utf-8").replace('"x"', '"=SUM(A2)"'), "utf-8")
    open_run(page, "rows")
    press(page, "Generate")
    assert downloaded(page, "Download").startswith(b"'=SUM(A2)\r\n")


@pytest.mark.slow
def test_a_chatbot_replies(page, saved):
    open_run(page, "gpt-chat")
    page.get_by_label("Your message").fill("<b>Hello")
    page.keyboard.press("Enter")
    expect(page.get_by_role("log").locator(".own")).to_have_text("<b>Hello")
    expect(page.get_by_role("log").locator(".run-text")).to_have_count(2)
    press(page, "Begin again")
    expect(page.get_by_role("log")).to_be_empty()


@pytest.mark.slow
def test_a_picture_is_uploaded_or_drawn_on_the_keyboard(page, saved):
    open_run(page, "fcn")
    page.locator("input[type=file]").first.set_input_files({"name": "猫.png", "mimeType": "", "buffer": b"no picture"})
    expect(page.get_by_role("alert").filter(has_text="猫.png: not a picture")).to_be_visible()
    page.get_by_role("tab", name="Draw").click()
    pad = page.get_by_role("application", name="Sketch pad")
    for key in ("Space", "ArrowDown", "ArrowLeft", "Space"):
        pad.press(key)
    expect(page.locator(".run-answer")).to_contain_text("%")
    names = zipfile.ZipFile(io.BytesIO(downloaded(page, "Download the pictures"))).namelist()
    assert {"masks/sketch.png", "overlays/sketch.jpg"} <= set(names)
