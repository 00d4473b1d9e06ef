import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import hornbook
from hornbook.errors import HornbookError
from hornbook.lessons import course, inputs
from hornbook.studio.learn.stops import stops_of
from hornbook.studio.work import lessons


def step_in(page):
    return page.frame_locator("iframe").locator("section:visible")


def test_the_studio_needs_its_token(browser, studio):
    assert browser.new_context().request.get(studio.origin).status == 401


@pytest.mark.parametrize("address", ["/nothing", "/train/jobs/first", "/runs/..%2Felsewhere"])
def test_an_address_that_names_nothing_gets_a_page_in_the_users_language(address, page):
    response = page.request.get(f"{address}?lang=zh")
    assert response.status == 404
    assert "<title>没有这个页面 · Hornbook</title>" in response.text()
    assert "连接丢失" in response.text()


def test_a_lesson_stays_on_its_step_and_keeps_its_state_in_an_address_with_no_token(page, studio):
    page.goto(studio.url)
    assert "token" not in page.url
    page.get_by_role("link", name="Entropy").first.click()
    expect(step_in(page).locator("svg")).to_be_visible()
    page.frame_locator("iframe").get_by_role("button", name="Next").click()
    field = page.get_by_label("p", exact=True)
    field.fill("1/8 1/8 3/4")
    expect(step_in(page)).to_contain_text(re.compile(r"2\. Entropy.*1\.061", re.DOTALL))
    field.fill("1 1 1")
    expect(step_in(page)).to_contain_text("=1.585")
    page.get_by_label("p 1, 3").fill("2")
    expect(step_in(page)).to_contain_text("=1.5bits")
    page.wait_for_url("**/learn/entropy?p=1+1+2&step=2")

    page.get_by_role("button", name="A link to this page").click()
    link = page.get_by_role("dialog").get_by_role("textbox")
    expect(link).to_have_value(page.url)
    page.get_by_role("checkbox", name="Add the token").click()
    expect(link).to_have_value(f"{page.url}&{urlsplit(studio.url).query}")
    page.get_by_role("button", name="Close").click()

    page.get_by_role("button", name="中文").click()
    expect(step_in(page)).to_contain_text(re.compile(r"2\. 熵.*=1\.5", re.DOTALL))
    field.fill("<b>")
    expect(page.get_by_role("alert")).to_contain_text("'<b>' 不是")


def test_a_box_is_dragged_and_a_slider_follows_the_keyboard(page):
    page.goto("/learn/iou?a=0+0+4+4&b=0+0+4+4")
    expect(step_in(page)).to_be_visible()
    corner = page.get_by_role("button", name="b 1:").last
    corner.drag_to(page.get_by_role("button", name="b 1:").first)
    expect(page.get_by_label("b", exact=True)).to_have_value("0 0 2 2")
    expect(step_in(page)).to_contain_text("=0.25")
    page.get_by_role("slider", name="threshold").press("ArrowRight")
    page.wait_for_url(lambda url: parse_qs(urlsplit(url).query) == {"b": ["0 0 2 2"], "threshold": ["0.51"]})
    slider = page.get_by_role("slider", name="threshold")
    page.get_by_role("button", name="Reset the inputs").click()
    expect(slider).to_have_attribute("aria-valuetext", "0.5")
    slider.press("ArrowLeft")
    expect(slider).to_have_attribute("aria-valuetext", "0.49")


@pytest.mark.slow
def test_a_drawn_digit_becomes_the_input(page, studio):
    page.goto("/learn/pooling")
    page.get_by_text("Draw a digit").click()
    page.locator("canvas").click()
    page.wait_for_url(re.compile("input=uploads"))
    assert (studio.folder / page.get_by_label("input", exact=True).input_value()).is_file()
    expect(step_in(page).get_by_role("img").first).to_be_visible()


def test_an_exercise_checks_each_answer_and_shows_the_worked_one(page):
    page.goto("/learn/bayes/exercise?seed=0")
    page.get_by_label("probability of a faulty part").fill("0.028")
    page.get_by_label("probability of each machine").fill("0.4 0.2 0.4")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("Right answers: 1 of 2.")).to_be_visible()
    expect(step_in(page)).to_have_count(0)
    page.frame_locator("iframe").get_by_text("Worked answer").click()
    expect(step_in(page)).to_have_count(1)


def test_a_lesson_that_trains_waits_for_its_button(page):
    page.goto("/learn/gan-game?steps=0")
    expect(step_in(page)).to_have_count(0)
    page.get_by_role("button", name="Train").click()
    expect(step_in(page)).to_have_count(1)


def test_the_python_beside_a_lesson_runs(page):
    page.goto("/learn/kmeans?seed=3")
    expect(step_in(page)).to_be_visible()
    first, call = page.locator(".equivalents .code").last.text_content().splitlines()
    assert first == "import hornbook"
    assert eval(call, {"hornbook": hornbook}).to_dict() == hornbook.show("kmeans", seed=3).to_dict()


def test_the_timeline_leads_to_the_page_of_a_system(page):
    page.goto("/systems")
    page.get_by_role("link", name=re.compile("^resnet ")).click()
    expect(page.frame_locator("iframe").get_by_role("heading", name="resnet (2015)")).to_be_visible()
    expect(page.get_by_role("link", name="Train it")).to_have_attribute("href", "/train/new?model=resnet&task=classify")


@pytest.mark.parametrize("given", [("convolution", "input"), ("pixel-losses", "picture"), ("planning", "problem")])
@pytest.mark.parametrize("path", ["../secret.png", "~/secret.png"])
def test_a_lesson_reads_no_file_outside_the_working_folder(given, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, key = given
    with pytest.raises(HornbookError, match="outside the working folder"):
        lessons.text_of(lessons.Request(name, "en", ((key, path),)))


def test_every_slider_stops_at_its_default_and_only_at_values_that_its_input_takes():
    for concept in course.concepts():
        for name, declared in inputs.declared(course.module_of(concept).Inputs).items():
            if declared.kind in ("number", "integer"):
                stops = stops_of(declared)
                assert 2 <= len(stops) <= 5000
                assert declared.parse(name, declared.default or declared.example) in stops
                assert [declared.parse(name, str(stops[at])) for at in (0, -1)] == [stops[0], stops[-1]]
