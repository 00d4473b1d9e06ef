from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbook.report.charts import bars, curves, heat_map
from hornbook.report.plots import drawn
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


def shapes(plot, tag):
    return list(parsed(plot).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e30, 1e30) | st.sampled_from([np.nan, np.inf]), max_size=5))
def test_any_curve_lies_in_its_plot_where_the_ticks_say(values):
    plot = curves({"a": (range(len(values)), values)}, "x", "y")
    heights = [float(point.get("cy")) for point in shapes(plot, "circle")]
    assert all(0 < height < 216 for height in heights)
    ticks = [text for text in texts(plot) if "anchor: end" in text.get("style")]
    numbers = np.array([float(tick.text.replace(",", "")) for tick in ticks])
    places = [float(tick.get("y")) for tick in ticks]
    assert len(set(numbers)) == len(ticks) >= 2
    finite = np.array([value for value in values if np.isfinite(value)])
    expected = places[0] + (finite - numbers[0]) / (numbers[-1] - numbers[0]) * (places[-1] - places[0])
    assert heights == pytest.approx(expected.tolist(), abs=0.5)


def test_a_bar_is_as_long_as_its_share():
    long, short = shapes(bars(["a", "b"], [0.8, 0.2], ["red", "blue"], "IoU"), "rect")
    assert float(long.get("width")) == pytest.approx(4 * float(short.get("width")), rel=0.01)
    assert float(long.get("y")) < float(short.get("y"))


def test_a_heat_map_has_each_count_in_its_row_and_column():
    plot = heat_map(["cat", "dog"], [[0.3, 0.7], [0.0, 1.0]], [[3, 7], [0, 9]], "predicted", "true")
    places = {text.text: (text.get("x"), text.get("y")) for text in texts(plot) if not text.get("transform")}
    columns = {text.text: text.get("x") for text in texts(plot) if text.get("transform")}
    assert places["7"] == (columns["dog"], places["cat"][1])
    assert "0" not in places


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


def test_a_time_plot_breaks_at_a_gap_and_has_a_band_only_where_there_are_margins():
    from hornbook.report.charts import time_plot

    nan = float("nan")
    lines = {"seen": [1, 2, nan, 3, 4], "forecast": [nan, nan, nan, 3, 5]}
    plain = time_plot(lines, [nan] * 5, {0: "<2020>"}, "y", "band")
    assert (plain.count("<polyline"), "band" in plain, "&lt;2020&gt;" in plain) == (3, False, True)
    banded = time_plot(lines, [nan, nan, nan, 1, 6], {}, "y", "band")
    assert (banded.count("<polyline"), "band" in banded, ">10<" in banded, ",nan" in banded) == (4, True, True, False)
