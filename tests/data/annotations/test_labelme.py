import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from hornbook.data.annotations.reader import holds_annotations, read_annotated, read_annotated_parts
from hornbook.data.segmentation.legend import IGNORE_INDEX, Legend
from hornbook.data.segmentation.reader import read_masks
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")


def labelled(stem, *shapes, folder=None):
    file = Path(folder or Path(stem).parent, f"{Path(stem).name}.json")
    for parent in (Path(stem).parent, file.parent):
        parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (40, 20)).save(f"{stem}.jpg")
    content = {"version": "5.5.0", "shapes": shapes, "imagePath": "..\\old.jpg", "imageHeight": 20, "imageWidth": 40}
    file.write_text(json.dumps(content, ensure_ascii=False), "utf-8")


def shape(label, kind, *points, **more):
    return {"label": label, "shape_type": kind, "points": points, "group_id": None} | more


def square(label, left, top, side, **more):
    right, bottom = left + side, top + side
    return shape(label, "polygon", [left, top], [right, top], [right, bottom], [left, bottom], **more)


def test_each_kind_of_shape_has_its_box_and_its_pixels():
    Image.fromarray(np.tri(3, 4, dtype=np.uint8)).save(png := io.BytesIO(), "PNG")
    painted = shape("d", "mask", [30, 1], [33, 3], mask=base64.b64encode(png.getvalue()).decode(), group_id=1)
    pieces = [square("c", 0, 10, 2, group_id=1), square("c", 4, 10, 3, group_id=1), square("c", 8, 10, 1)]
    drawn = [shape("猫", "rectangle", [9, 8], [2, 1]), shape("b", "circle", [20, 10], [23, 14])]
    labelled("set/a", *drawn, *pieces, painted, square("d", 36, 1, 2, group_id=1))
    (image,) = read_annotated("set").images
    assert [annotation.label for annotation in image.annotations] == ["猫", "b", "c", "c", "d"]
    boxes = [(2, 1, 9, 8), (15, 5, 25, 15), (0, 10, 7, 13), (8, 10, 9, 11), (30, 1, 38, 4)]
    np.testing.assert_allclose([annotation.box for annotation in image.annotations], boxes)
    assert np.bincount(image.instance_map(20, 40).ravel() + 1)[1:] == pytest.approx([0, 78.5, 13, 1, 10], rel=0.05)
    assert holds_annotations("set")


def test_ignored_regions_and_holes_are_no_objects():
    labelled("set/a", square("cat", 0, 0, 10), square("_background_", 2, 2, 2), square("__ignore__", 20, 0, 5))
    assert read_annotated("set").counts == {"cat": 1}
    legend = Legend.infer(data := read_masks("set"))
    assert legend.classes == ["background", "cat"]
    assert legend.pixel_counts(data)[[1, IGNORE_INDEX]].tolist() == [96, 25]


def test_what_cannot_be_used_is_listed_and_points_are_no_fault():
    points = [shape("eye", "point", [1, 1])] * 9
    labelled("set/a", square("cat", 0, 0, 9), square("cat", 9, 9, 9), shape("cat", "polygon", [1, 1]), *points)
    labelled("set/b", square("cat", 0, 0, 9))
    labelled("set/c")
    Path("set/c.json").write_text('{"shapes": [')
    Image.new("RGB", (9, 9)).save("set/d.jpg")
    for data in (read_annotated("set"), read_masks("set")):
        assert len(data) == 2
        firsts = sorted(annotations[0] for annotations in data.notes.skipped.values())
        assert firsts == ["a.json, shape 3", "a.json, shape 4", "c.json", "d.jpg"]


def test_folders_make_the_parts_and_a_pictures_name_does_not():
    for part, stem in [("train", "test_1"), ("train", "val"), ("val", "train")]:
        labelled(f"set/{part}/images/{stem}", square("cat", 0, 0, 9), folder=f"set/{part}/json")
    parts = read_annotated_parts("set", None)
    assert [[Path(image.name).stem for image in part.images] for part in parts] == [["test_1", "val"], ["train"]]


def test_another_tools_file_beside_each_picture_is_no_annotation():
    labelled("set/a")
    Path("set/a.json").write_text('{"taken": "2020"}')
    assert not holds_annotations("set")
    with pytest.raises(HornbookError, match="no pictures with annotations"):
        read_annotated("set")


def point(name, x, y, group=None):
    return shape(name, "point", [x, y], group_id=group)


def cat(left, right, group=None):
    return shape("cat", "rectangle", [left, 0], [right, 20], group_id=group)


@pytest.mark.parametrize(
    ("of_boxes", "of_points"),
    [((0, 1), (0, 1)), ((None, None), (0, 1)), ((None, None), (None, None)), ((None, None), (2, 2))],
    ids=["groups", "only the points have groups", "no groups", "one group for everybody"],
)
def test_points_are_the_joints_of_their_own_object(of_boxes, of_points):
    first, second = of_points
    points = [point("head", 18, 5, first), point("tail", 2, 9, first), point("head", 30, 6, second)]
    labelled("set/a", cat(0, 20, of_boxes[0]), cat(15, 40, of_boxes[1]), *points)
    data = read_annotated("set", annotation_type="keypoints")
    assert (data.joints, data.notes.skipped) == (["head", "tail"], {})
    assert [annotation.keypoints for annotation in data.images[0].annotations] == [
        [[18, 5, 2], [2, 9, 2]],
        [[30, 6, 2], [0, 0, 0]],
    ]


def test_points_need_no_box_and_numbers_are_in_their_order():
    labelled("set/a", point("10", 9, 9), point("2", 5, 5))
    labelled("set/b", point("2", 5, 5, 0), point("2", 25, 5, 1))
    data = read_annotated("set", annotation_type="keypoints")
    assert (data.joints, [len(image.annotations) for image in data.images]) == (["2", "10"], [1, 2])


def test_a_point_that_could_be_anybodys_is_not_guessed():
    labelled("set/a", cat(0, 20), cat(15, 40), point("head", 18, 5))
    with pytest.raises(HornbookError, match="put each object's box and points in one group"):
        read_annotated("set", annotation_type="keypoints")


@pytest.mark.parametrize("flag", [{"difficult": True}, {"flags": {"ignore": True}}])
def test_a_difficult_shape_is_ignored(flag):
    labelled("set/a", cat(0, 9) | flag, cat(9, 20) | {"difficult": False, "flags": {"ignore": False}})
    assert [annotation.difficult for annotation in read_annotated("set").images[0].annotations] == [True, False]
