"""One generated set is exported as each tool would, and must always read back the same."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from pycocotools import mask as reference

from hornbook.data.annotations import masks
from hornbook.data.annotations.reader import holds_annotations, read_annotated, read_annotated_parts
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")

WIDTH, HEIGHT = 40, 20
NAMES, IDS = ["猫", "007", "no"], [90, 0, 7]
OBJECTS = {"a": [(0, 4, 2, 12, 10), (1, 20, 5, 40, 20)], "b": [(2, 1, 1, 9, 5)], "c": [], "d": [(0, 10, 10, 30, 15)]}
PARTS = {"train": "abc", "val": "d", "test": "b"}


def put(path, content, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)


def pictures(folder, stems, size=(WIDTH, HEIGHT)):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for stem in stems:
        Image.new("RGB", size).save(Path(folder, f"{stem}.jpg"))


def coco(file, stems, prefix="", order=1):
    annotations = [
        {"id": 0, "image_id": ord(stem), "category_id": IDS[kind], "bbox": [left, top, right - left, bottom - top]}
        for stem in stems
        for kind, left, top, right, bottom in OBJECTS[stem]
    ]
    images = [{"id": ord(stem), "file_name": f"{prefix}{stem}.jpg", "width": WIDTH, "height": HEIGHT} for stem in stems]
    categories = [{"id": number, "name": name} for number, name in zip(IDS, NAMES, strict=True)][::order]
    put(file, content := {"images": images, "annotations": annotations, "categories": categories})
    return content


def voc(folder, stems, encoding="utf-8"):
    for stem in stems:
        objects = "".join(
            f"<object><name>{NAMES[kind]}</name><part><name>ear</name></part><bndbox><xmin>{left}</xmin>"
            f"<ymin>{top}.0</ymin><xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>\n"
            for kind, left, top, right, bottom in OBJECTS[stem]
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        head = f'<?xml version="1.0" encoding="{encoding}"?>\n<annotation><folder>我家的小猫和小狗的照片</folder>'
        put(f"{folder}/{stem}.xml", f"{head}<filename>stale.jpg</filename>{size}{objects}</annotation>", encoding)


def yolo(folder, stems, style=lambda line: line):
    for stem in stems:
        lines = [
            f"{kind} {(x1 + x2) / 2 / WIDTH} {(y1 + y2) / 2 / HEIGHT} {(x2 - x1) / WIDTH} {(y2 - y1) / HEIGHT}"
            for kind, x1, y1, x2, y2 in OBJECTS[stem]
        ]
        put(f"{folder}/{stem}.txt", "\n".join(map(style, lines)))


def coco_2017(part, stems):
    pictures(f"set/{part}2017", stems)
    coco(f"set/annotations/instances_{part}2017.json", stems, order=1 if part == "train" else -1)
    put(f"set/annotations/captions_{part}2017.json", {"images": [], "annotations": []})


def coco_of_roboflow(part, stems):
    pictures(folder := f"set/{part.replace('val', 'valid')}", stems)
    coco(f"{folder}/_annotations.coco.json", stems)


def coco_with_one_folder_of_pictures(part, stems):
    pictures("set/images", stems)
    coco(f"set/{part}.json", stems, prefix="C:\\Users\\someone\\photos\\")


def voc_with_lists(part, stems):
    pictures("set/VOCdevkit/VOC2007/JPEGImages", stems)
    voc("set/VOCdevkit/VOC2007/Annotations", stems, "gbk")
    put(f"set/VOCdevkit/VOC2007/ImageSets/Main/{part}.txt", "\r\n".join(stems))
    put("set/VOCdevkit/VOC2007/ImageSets/Main/trainval.txt", "a\nb\nc\nd\n")


def voc_in_parts(part, stems):
    pictures(f"set/{part}/photos", stems)
    voc(f"set/{part}/boxes", stems, "utf-16")


def yolo_of_roboflow(part, stems):
    pictures(f"set/{part.replace('val', 'valid')}/images", stems)
    yolo(f"set/{part.replace('val', 'valid')}/labels", stems)
    put("set/data.yaml", "train: ../train/images\nval: ../valid/images\ntest: ../test/images\nnames: [猫, 007, no]")
    put("set/README.roboflow.txt", "Exported.")


def yolo_with_odd_folders(part, stems):
    pictures(f"set/images/{len(part)}", stems)
    yolo(f"set/labels/{len(part)}", stems.replace("c", ""), lambda line: line.replace(".", ",") + " 0,9")
    places = "path: /elsewhere/set\ntrain: images/5\nval: [images/3]\ntest: images/4\n"
    put("set/mine.yml", places + "names:\n  0: 猫\n  2: no\n  1: 007\ndownload: exit 1")


def yolo_without_yaml(part, stems):
    pictures(f"set/images/{part}", stems)
    yolo(f"set/labels/{part}", stems, lambda line: line.replace(" ", ","))
    put("set/classes.txt", "\r\n".join(NAMES), "utf-8-sig")


def export(layout):
    for part, stems in PARTS.items():
        layout(part, stems)


def objects_of(data):
    return {
        Path(image.name).stem: [
            (NAMES.index(annotation.label), *np.round(annotation.box, 4)) for annotation in image.annotations
        ]
        for image in data.images
    }


def only(stems):
    return {stem: OBJECTS[stem] for stem in stems}


COCO_LAYOUTS = [coco_2017, coco_of_roboflow, coco_with_one_folder_of_pictures]
YOLO_LAYOUTS = [yolo_of_roboflow, yolo_with_odd_folders, yolo_without_yaml]


@pytest.mark.parametrize("layout", [*COCO_LAYOUTS, voc_with_lists, voc_in_parts, *YOLO_LAYOUTS])
def test_every_export_reads_the_same(layout):
    export(layout)
    put("set/__MACOSX/._a.xml", "")
    train, val = read_annotated_parts("set", None)
    assert (objects_of(train), objects_of(val), objects_of(read_annotated("set"))) == (only("abc"), *[only("d")] * 2)
    assert not train.notes.skipped | val.notes.skipped
    if layout in COCO_LAYOUTS + YOLO_LAYOUTS:
        assert [train.ids[name] for name in NAMES] == (IDS if layout in COCO_LAYOUTS else [0, 1, 2])
    fingerprint = train.fingerprint
    assert read_annotated_parts(shutil.move("set", "数据 集"), None)[0].fingerprint == fingerprint


@pytest.mark.parametrize(
    ("layout", "path"),
    [
        (coco_2017, "test2017"),
        (coco_2017, "annotations/instances_test2017.json"),
        (coco_of_roboflow, "test"),
        (coco_of_roboflow, "test/_annotations.coco.json"),
        (coco_with_one_folder_of_pictures, "test.json"),
        (voc_with_lists, "VOCdevkit/VOC2007/ImageSets/Main/test.txt"),
        (voc_in_parts, "test"),
        (yolo_of_roboflow, "test"),
        (yolo_of_roboflow, "test/images"),
        (yolo_without_yaml, "images/test"),
        (yolo_without_yaml, "labels/test"),
    ],
)
def test_one_part_can_be_named(layout, path):
    export(layout)
    data = read_annotated(f"set/{path}")
    assert (objects_of(data), data.notes.skipped) == (only("b"), {})
    assert layout in (voc_with_lists, coco_with_one_folder_of_pictures) or "test" in str(data.images[0].source)


def test_the_test_part_is_never_read():
    export(coco_of_roboflow)
    put("set/test/_annotations.coco.json", '{"images": [')
    assert "The test part of set is not used." in read_annotated_parts("set", None)[0].notes.lines()
    with pytest.raises(HornbookError, match=r"_annotations.coco.json, line 1: not valid JSON"):
        read_annotated("set/test")


def test_a_yaml_file_may_lie_apart_and_validating_on_the_training_pictures_is_no_split():
    pictures("sets/pets/images/all", "abcd")
    yolo("sets/pets/labels/all", "abcd")
    put("configs/pets.yaml", "path: ../sets/pets\ntrain: images/all\nval: images/all\nnames: [猫, 007, no]")
    train, val = read_annotated_parts("configs/pets.yaml", None)
    assert (objects_of(train), val) == (OBJECTS, None)


def test_what_cannot_be_used_is_listed_with_its_place():
    pictures("set", "abcde")
    voc("set", "abcd")
    put("set/e.xml", "<annotation>\n<object>")
    shutil.copy("set/a.xml", "set/orphan.xml")
    put("set/c.jpg", "not a picture")
    pictures("set", "f")
    put("set/a.xml", Path("set/a.xml").read_text("utf-8").replace("<xmax>12", "<xmax>4"))
    data = read_annotated("set")
    assert objects_of(data) == only("bd") | {"a": OBJECTS["a"][1:]}
    listed = sorted(annotation for annotations in data.notes.skipped.values() for annotation in annotations)
    assert listed == ["a.jpg, object 1", "c.jpg", "e.xml, line 2", "f.jpg", "orphan.xml"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("0 20 10 8 8", "shares of the picture"),
        ("cat 0.5 0.5 0.1 0.1", "a class's number"),
        ("0 0.5 nan 0.1 0.1", "a class's number"),
        ("3 0.5 0.5 0.1 0.1", "not among the 3"),
    ],
)
def test_mostly_bad_lines_are_an_error_that_names_them(line, reason):
    pictures("set", "a")
    put("set/a.txt", f"\n{line}\n")
    put("set/obj.names", "\n".join(NAMES))
    with pytest.raises(HornbookError, match=rf"{reason}.*a.txt, line 2"):
        read_annotated("set")


def test_a_label_never_takes_the_picture_of_another_folder():
    pictures("set/images/day", "ab")
    pictures("set/images/night", "d")
    yolo("set/labels/day", "a")
    yolo("set/labels/night", "bd")
    put("set/classes.txt", "\n".join(NAMES))
    data = read_annotated("set")
    assert objects_of(data) == only("ad")
    assert data.notes.skipped["no such picture"] == [str(Path("labels/night/b.txt"))]


def test_each_folder_may_list_the_classes_in_its_own_order():
    for part, names in (("train", "cat\ndog"), ("val", "dog\ncat")):
        pictures(f"set/{part}", "a")
        put(f"set/{part}/a.txt", "0 0.5 0.5 0.1 0.1")
        put(f"set/{part}/classes.txt", names)
    put("set/another-tool.yaml", "{{ not: yaml")
    assert [list(part.counts) for part in read_annotated_parts("set", None)] == [["cat"], ["dog"]]


def test_a_name_is_the_same_however_it_is_spaced_and_a_nameless_class_has_its_number():
    pictures("set", "a")
    yolo("set", "a")
    put("set/data.yaml", "names: [' big\u00a0 cafe\u0301', '']")
    assert list(read_annotated("set").counts) == ["big café", "1"]


def test_coco_outlines_crowds_and_keypoints_agree_with_pycocotools():
    pictures("set", "d")
    content, mask = coco("set/result.json", "d"), np.random.default_rng(0).random((HEIGHT, WIDTH)) < 0.2
    mask[:, 9:30] = True
    polygons = [[2, 2, 12, 3, 9, 15], [20, 2, 30, 2, 30, 9, 20, 9]]
    rle = {"size": [HEIGHT, WIDTH], "counts": reference.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()}
    given = [polygons, rle, {"size": [HEIGHT, WIDTH], "counts": [100, 300, 400]}, rle | {"counts": [900, 5]}]
    content["annotations"] = [
        {"image_id": "100", "category_id": 7, "segmentation": outline, "iscrowd": int(number == 2)}
        for number, outline in enumerate(given)
    ]
    content["annotations"][0]["keypoints"] = [3, 4, 2, 0, 0, 0]
    content["categories"][2] |= {"keypoints": ["left_eye", "right_eye"], "skeleton": [[1, 2]]}
    put("set/result.json", content)
    data = read_annotated("set", annotation_type="keypoints")
    annotations, size = data.images[0].annotations, (HEIGHT, WIDTH)
    expected = [reference.merge(reference.frPyObjects(polygons, *size)), rle, reference.frPyObjects(given[2], *size)]
    for annotation, outline in zip(annotations, expected, strict=True):
        np.testing.assert_equal(masks.decode(annotation.segmentation, size, size), reference.decode(outline))
    assert [annotation.crowd for annotation in annotations] == [False, False, True]
    assert (annotations[0].box, annotations[2].box) == ((2, 2, 30, 15), (5, 0, 20, 20))
    assert (annotations[0].keypoints, data.joints, data.limbs) == (
        [[3, 4, 2], [0, 0, 0]],
        ["left_eye", "right_eye"],
        [(0, 1)],
    )
    assert "annotation 4" in data.notes.lines()[0]


def test_yolo_polygons_and_poses():
    pictures("set", "a")
    put("set/a.txt", "0 0.1 0.1 0.5 0.1 0.5 0.9")
    (annotation,) = read_annotated("set", annotation_type="masks").images[0].annotations
    assert (annotation.label, annotation.box, annotation.segmentation) == ("0", (4, 2, 20, 18), [[4, 2, 20, 2, 20, 18]])
    with pytest.raises(HornbookError, match="has boxes, but no keypoints"):
        read_annotated("set", annotation_type="keypoints")

    put("set/a.txt", "0 0.5 0.5 0.5 0.5 0.25 0.5 2 0 0 0")
    assert read_annotated("set").images[0].annotations[0].keypoints == [[10, 10, 2], [0, 0, 0]]
    put("set/a.txt", "0 0.5 0.5 0.5 0.5 0.25 0.5 0 0")
    put("set/data.yaml", "names: [hand]\nkpt_shape: [2, 2]\nflip_idx: [1, 0]")
    data = read_annotated("set")
    assert (data.images[0].annotations[0].keypoints, data.counterparts) == ([[10, 10, 2], [0, 0, 0]], [1, 0])


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("shown", ["upright", "as stored"])
def test_a_turned_photo_has_its_box_on_the_object(orientation, shown):
    stored, exif = np.zeros((HEIGHT, WIDTH), np.uint8), Image.Exif()
    stored[2:10, 4:20], exif[ExifTags.Base.Orientation] = 255, orientation
    content = coco("set/result.json", "d")
    Image.fromarray(stored).save("set/d.jpg", exif=exif, quality=100)
    with Image.open("set/d.jpg") as image:
        upright = np.asarray(ImageOps.exif_transpose(image)) > 127
    seen = upright if shown == "upright" else stored > 127
    content["images"][0] |= dict(zip(("height", "width"), seen.shape, strict=True))
    content["annotations"][0] |= {"bbox": None, "segmentation": masks.encode(seen)}
    put("set/result.json", content)
    (image,) = read_annotated("set").images
    assert image.annotations[0].box == masks.bounding_box(masks.encode(upright))
    np.testing.assert_equal(image.instance_map(image.height, image.width) == 0, upright)


def test_resized_pictures_keep_their_boxes_and_reshaped_ones_are_refused():
    voc("set", "d")
    pictures("set", "d", (2 * WIDTH, 2 * HEIGHT))
    assert read_annotated("set").images[0].annotations[0].box == (20, 20, 60, 30)
    pictures("set", "d", (HEIGHT, WIDTH))
    with pytest.raises(HornbookError, match=r"d.jpg is 20 x 40, not 40 x 20"):
        read_annotated("set")


def test_pairs_in_memory():
    picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    data = read_annotated(
        [(picture, {"boxes": [[1, 2, 50, 4]], "labels": [7]}), (picture, {"boxes": [], "labels": []})]
    )
    assert [[annotation[:2] for annotation in image.annotations] for image in data.images] == [
        [("7", (1, 2, 40, 4))],
        [],
    ]
    with pytest.raises(HornbookError, match="Item 0 of the data must be"):
        read_annotated([(picture, "cat")])


def test_a_folder_without_annotations_is_told_what_is_wanted():
    pictures("set/cats", "ab")
    assert not holds_annotations("set")
    with pytest.raises(HornbookError, match="COCO JSON, Pascal VOC XML, YOLO text"):
        read_annotated("set")
    voc("set/cats", "ab")
    assert holds_annotations("set")


def test_roboflows_unused_category_does_not_lend_its_id_to_a_class_of_the_same_name():
    pictures("set", "d")
    content = coco("set/_annotations.coco.json", "d")
    put("set/_annotations.coco.json", content | {"categories": [{"id": 0, "name": "猫"}, {"id": 90, "name": "猫"}]})
    assert read_annotated("set").ids == {"猫": 90}


def test_a_mask_painted_in_cvat_is_no_crowd():
    pictures("set/images/default", "d")
    content = coco(file := "set/annotations/instances_default.json", "d")
    painted = {"segmentation": {"size": [HEIGHT, WIDTH], "counts": [100, 300, 400]}, "iscrowd": 1}
    content["annotations"][0] |= painted | {"attributes": {"occluded": False}}
    put(file, content)
    assert read_annotated("set", annotation_type="masks").counts == {"猫": 1}


def test_cvats_lists_split_a_set():
    pictures("set/JPEGImages", "abcd")
    voc("set/Annotations", "abcd")
    put("set/ImageSets/Main/Train.txt", "a\nb\nc\n")
    put("set/ImageSets/Main/Validation.txt", "d\n")
    assert list(map(objects_of, read_annotated_parts("set", None))) == [only("abc"), only("d")]


def test_pictures_that_share_a_file_of_labels_are_not_taken_for_background():
    pictures("set", "abd")
    yolo("set", "abd")
    shutil.copy("set/d.jpg", "set/d.jpeg")
    data = read_annotated("set")
    assert [image.name for image in data.images] == ["a.jpg", "b.jpg"]
    assert data.notes.skipped["several pictures have this name"] == ["d.txt"]


@pytest.mark.parametrize("shape", [(1, 1), (7, 1), (9, 13)])
def test_all_the_numbers_of_a_map_are_encoded_as_each_would_be_alone(shape):
    numbers = np.random.default_rng(0).integers(4, size=shape)
    assert masks.encode_labels(numbers) == {number: masks.encode(numbers == number) for number in np.unique(numbers)}


def test_keypoints_in_memory_may_be_only_x_and_y():
    target = {"boxes": [[1, 1, 7, 7]], "labels": ["fish"], "keypoints": [[[2, 3], [4, 5]]]}
    (image,) = read_annotated([(np.zeros((8, 8), np.uint8), target)], annotation_type="keypoints").images
    assert image.annotations[0].keypoints == [[2, 3, 2], [4, 5, 2]]


@pytest.mark.parametrize("missing", [[np.nan, np.nan], [np.nan, 3, 2], [3, 3, np.nan], [3, 3, -1]])
def test_a_joint_that_is_left_out_as_nan_or_minus_one_is_not_marked(missing):
    person = {"boxes": [[0, 0, 9, 9]], "labels": ["a"], "keypoints": [[[4, 5, 2][: len(missing)], missing]]}
    (image,) = read_annotated([(np.zeros((9, 9), np.uint8), person)], annotation_type="keypoints").images
    assert [flag for *_, flag in image.annotations[0].keypoints] == [2, 0]


def test_the_joints_are_named_by_the_commonest_category():
    pictures("set", "ad")
    content = coco("set/poses.json", "ad", order=-1)
    for category in content["categories"]:
        category["keypoints"] = [f"{category['name']} tip"]
    put("set/poses.json", content)
    assert read_annotated("set").joints == ["猫 tip"]


@pytest.mark.parametrize("written", [float, str])
def test_cocos_whole_numbers_may_be_written_as_fractions_or_as_text(written):
    pictures("set", "ad")
    content = coco("set/poses.json", "ad")
    for annotation in content["annotations"]:
        annotation |= {key: written(annotation[key]) for key in ("image_id", "category_id")}
    content["categories"][0] |= {"keypoints": ["nose", "tail"], "skeleton": [[written(1), written(2)]]}
    put("set/poses.json", content)
    data = read_annotated("set")
    assert (objects_of(data), repr(data.limbs)) == (only("ad"), "[(0, 1)]")
