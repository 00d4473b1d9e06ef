from xml.etree import ElementTree

from hornbook.report.plots import curves


def test_labels_stay_text():
    labels = ["$x$", "<script>", "_hidden", "猫"]
    svg = ElementTree.fromstring(curves(dict.fromkeys(labels, ((0, 1), (1, 0))), "step", "loss"))
    assert set(labels) <= {element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")}
