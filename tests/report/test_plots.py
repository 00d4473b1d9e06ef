from xml.etree import ElementTree

import pytest

from hornbook.report.plots import curves, drawn
from hornbook.report.text import shortened, text_width


def parsed(plot):
    return ElementTree.fromstring(f"<figure>{plot}</figure>")


def texts(plot):
    return list(parsed(plot).iter("{http://www.w3.org/2000/svg}text"))


def test_the_key_gives_whole_labels_as_text_in_the_colours_of_their_curves():
    labels = ["$x$", "<script>", "_hidden", "猫" * 60]
    plot = curves(dict.fromkeys(labels, ((0, 1), (1, 0))), "step", "loss")
    swatches = parsed(plot).findall("ul/li/b")
    assert [swatch.tail for swatch in swatches] == labels
    colours = {swatch.get("style").removeprefix("color: ") for swatch in swatches}
    assert len(colours) == len(labels)
    assert all(f"stroke: {colour}" in plot for colour in colours)


def test_steps_are_whole_numbers_and_labels_stay_text():
    shown = {text.text for text in texts(curves({"a": ((1, 2), (100, 900))}, "$x$", "<猫>"))}
    assert {"1", "2", "$x$", "<猫>"} <= shown
    assert not any("." in text for text in shown)


@pytest.mark.parametrize(
    ("labels", "rotation", "turned"),
    [("01", 45, []), (["0", "long"], 45, ["0", "long"]), (["猫", "long"], 90, ["long"])],
)
def test_short_ticks_stand_upright(labels, rotation, turned):
    plot = drawn(lambda axes: axes.set_xticks([0, 1], list(labels), rotation=rotation))
    assert [text.text for text in texts(plot) if f"rotate(-{rotation}" in text.get("transform", "")] == turned


@pytest.mark.parametrize("stem", ["a long name ", "很长的名字"])
def test_shortened_labels_fit_and_stay_apart(stem):
    first, second = (shortened(stem * 9 + ending, 16) for ending in "12")
    assert first != second
    assert first.startswith(stem[:4])
    assert 14 <= text_width(first) <= 16
    assert shortened(stem, 16) == stem.strip()


def test_a_hollow_marker_has_a_place_in_the_legend():
    def draw(axes):
        axes.scatter([0], [0], facecolors="none", edgecolors="red", label="unlabelled")
        axes.legend()

    assert '<b style="color: #ff0000">○</b>unlabelled' in drawn(draw)
