from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.io import savemat

from hornbook.data.annotations.dataset import AnnotatedDataset, AnnotatedImage, Annotation
from hornbook.data.annotations.lsp import JOINTS
from hornbook.data.annotations.reader import read_annotated
from hornbook.data.images.decode import Frame
from hornbook.data.pose.skeleton import Skeleton
from hornbook.data.pose.windows import Window
from hornbook.errors import HornbookError

POSES = np.random.default_rng(0).uniform(5, 35, (3, 14, 3))
POSES[..., 2] = np.arange(14) > 0


def lsp(joints):
    Path("lsp/images").mkdir(parents=True)
    for number in (1, 3):
        Image.new("RGB", (40, 50)).save(f"lsp/images/im{number:04}.jpg")
    savemat("lsp/joints.mat", {"joints": joints})
    return read_annotated("lsp", annotation_type="keypoints")


def test_the_extended_lsp_leaves_invisible_joints_unmarked():
    data = lsp(POSES.transpose(1, 2, 0))
    np.testing.assert_allclose(data.images[1].annotations[0].keypoints, [[0, 0, 0], *POSES[2, 1:] * [1, 1, 2]])
    skeleton = Skeleton.of(data)
    assert [JOINTS[other] for other in skeleton.counterparts[:3]] == ["left_ankle", "left_knee", "left_hip"]
    assert (len(skeleton.limbs), skeleton.torsos, skeleton.sigmas[2]) == (13, [(9, 2), (8, 3)], 0.107)


@pytest.mark.parametrize(
    "names",
    [
        "left_shoulder right_shoulder left_hip right_hip",
        "LShoulder RShoulder LHip RHip",
        "shoulder_l shoulder_r hip_l hip_r",
    ],
)
def test_the_torso_is_found_however_the_sides_are_written(names):
    assert Skeleton("person", ["nose", *names.split()], [], None).torsos == [(1, 4), (2, 3)]


def test_the_first_lsp_has_its_axes_turned_and_flags_hidden_joints():
    joints = np.array(lsp(POSES.T).images[0].annotations[0].keypoints)
    np.testing.assert_allclose(joints, np.column_stack([POSES[0, :, :2], [2] + [1] * 13]))


def test_a_wrong_or_damaged_joints_file_is_named():
    with pytest.raises(HornbookError, match=r"joints.mat: `joints` must be 14 x 3"):
        lsp(np.zeros((16, 2, 3)))
    Path("lsp/joints.mat").write_bytes(b"MATLAB")
    with pytest.raises(HornbookError, match=r"joints.mat is missing or damaged"):
        read_annotated("lsp", annotation_type="keypoints")


def posed(names, *annotations):
    annotations = annotations or [Annotation("cat", (0, 0, 9, 9), keypoints=[[x, 0, 2] for x in (0, 9, 1, 5)])]
    return AnnotatedDataset("set", [AnnotatedImage("one", None, 9, 9, list(annotations))], joints=names)


@pytest.mark.parametrize(
    ("names", "counterparts"),
    [
        (["LEye", "REye", "nose", "tail"], [1, 0, 2, 3]),
        (["ear_l", "leg", "ear_r", "rib"], [2, 1, 0, 3]),
        (["左眼", "右眼", "Top Left", "top right"], [1, 0, 3, 2]),
        (["left eye", "right eye", "left ear", "nose"], None),
        (["head", "neck", "belly", "tail"], None),
        ([], None),
    ],
)
def test_counterparts_come_from_names_or_are_unknown(names, counterparts):
    assert Skeleton.of(posed(names)).counterparts == counterparts


def test_joints_with_no_limbs_are_joined_by_the_shortest():
    assert sorted(Skeleton.of(posed([])).limbs) == [[0, 2], [1, 3], [2, 3]]


def test_other_data_is_matched_by_the_names_of_its_joints():
    annotations = [
        Annotation("kitten", (0, 0, 9, 9), keypoints=[[1, 1, 2], [2, 2, 1]]),
        Annotation("cat", (0, 0, 9, 9)),
        Annotation("sofa", (0, 0, 9, 9)),
    ]
    (image,) = Skeleton.of(posed(list("abcd"))).align(posed(["D", "a"], *annotations))
    assert [(annotation.label, annotation.has_pose) for annotation in image.annotations] == [
        ("cat", True),
        ("cat", False),
    ]
    assert image.annotations[0].keypoints == [[2, 2, 1], [0, 0, 0], [0, 0, 0], [1, 1, 2]]


@given(st.integers(-20, 10), st.integers(-20, 10), st.integers(45, 90))
def test_a_spot_in_a_window_is_where_its_coordinates_say(left, top, side):
    pixels, window, frame = np.zeros((37, 53), np.uint8), Window(left, top, side), Frame(64, 64, 1)
    pixels[14:18, 16:20] = 255
    cut = window.crop(Image.fromarray(pixels), frame)[..., 0]
    centre = [np.average(np.arange(64) + 0.5, weights=cut.sum(axis)) for axis in (0, 1)]
    np.testing.assert_allclose(centre, window.to_input([18, 16], frame), atol=0.1)
    np.testing.assert_allclose(window.to_image(centre, frame), [18, 16], atol=0.1)


@pytest.mark.parametrize(
    ("ours", "theirs", "places"),
    [("", "0123", [0, 9, 1, 5]), ("abcd", "0123", [0, 9, 1, 5]), ("abcd", "wxyz", [0, 0, 0, 0])],
)
def test_numbered_joints_go_by_order_and_those_of_other_names_match_nothing(ours, theirs, places):
    (image,) = Skeleton.of(posed(list(ours))).align(posed(list(theirs)))
    assert [x for x, _, _ in image.annotations[0].keypoints] == places
