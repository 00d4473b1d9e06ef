"""The controls of a lesson's page, in a real browser."""

import hornbook

SCRIPT = """
function press({ contentDocument: page }) {
  const shown = (selector) => [...page.querySelectorAll(selector)].flatMap((frame, at) => (frame.hidden ? [] : [at]));
  const look = () => [shown("section.frame"), shown(".animation > .frame")];
  const states = [look()];
  for (const control of [".next", ".animation .next", ".back", ".all"]) {
    page.querySelector(control).click();
    states.push(look());
  }
  page.querySelector(".play").click();
  return { states, play: page.querySelector(".play").textContent };
}
onload = () => (document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(press)));
"""


def test_the_steps_and_an_animation_each_follow_their_own_buttons(in_browser):
    seen = in_browser({"page": (hornbook.show("attention").html(), 800)}, SCRIPT)["page"]
    assert seen["states"] == [[[0], [0]], [[1], [0]], [[1], [1]], [[0], [1]], [[0, 1, 2, 3], [1]]]
    assert seen["play"] == "Pause"
