from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from hornbook.data.annotations.reader import read_annotated, read_annotated_parts
from hornbook.data.images.decode import Frame
from hornbook.data.segmentation.class_file import read_class_file
from hornbook.data.segmentation.files import holds_masks
from hornbook.data.segmentation.legend import IGNORE_INDEX, Legend
from hornbook.data.segmentation.reader import read_mask_parts, read_masks
from hornbook.data.segmentation.tiles import Tiling
from hornbook.data.segmentation.values import count_values, pack_colours, resize_mask
from hornbook.errors import HornbookError

pytestmark = pytest.mark.usefixtures("blank_plots")

CLASSES = np.repeat(np.repeat(np.array([[0, 1, 2], [2, 0, 0]], np.uint8), 6, 0), 6, 1)
COLOURS = np.array([[0, 0, 0], [0, 0, 200], [200, 0, 0]], np.uint8)


def save(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(path, **options)


def with_palette(indices, colours=COLOURS):
    image = Image.fromarray(indices)
    image.putpalette(np.resize(colours, (256, 3)).tobytes())
    return image


def folder(*masks, root="set", names=None, suffix=".png"):
    for number, mask in enumerate(masks):
        save(f"{root}/masks/{number}{suffix}", mask)
        save(f"{root}/images/{number}.jpg", Image.new("RGB", Image.open(f"{root}/masks/{number}{suffix}").size))
    if names:
        Path(root, "classes.txt").write_text(names, encoding="utf-8")
    return read_masks(root)


def classes_of(data, legend=None, **options):
    legend = legend or Legend.infer(data, **options)
    return legend.classes, [legend.read(example.mask).tolist() for example in data.examples]


@pytest.mark.parametrize(
    ("picture", "mask", "part"),
    [
        ("{part}/images/{n}.jpg", "{part}/masks/{n}.png", "val"),
        ("{part}/{n}.jpg", "{part}annot/{n}.png", "val"),
        ("{part}/{n}.png", "{part}_labels/{n}_L.png", "val"),
        ("img_dir/{part}/city/{n}.jpg", "ann_dir/{part}/city/{n}.png", "img_dir/val"),
        ("{part}_images/img_{n}.tif", "{part}_masks/mask_{n}.gif", "val_images"),
        ("{part}/{n}.jpg", "{part}/{n}_mask.png", "val"),
        ("{part}/{n}.JPG", "{part}/{n}.png", "val"),
        ("{part}/图片/猫{n}.jpg", "{part}/标签/猫{n}.png", "val/图片"),
    ],
)
def test_the_usual_layouts(picture, mask, part):
    for name, count in {"train": 3, "val": 2, "test": 1}.items():
        for n in range(count):
            save("set/" + picture.format(part=name, n=n), np.zeros((12, 18, 3), np.uint8))
            save("set/" + mask.format(part=name, n=n), np.minimum(CLASSES, n))
    train, val = read_mask_parts("set", None, with_val=True)
    assert [max(example.pixels) for example in train.examples] == [0, 1, 2]
    assert len(val) == 2
    assert not train.notes.skipped
    assert read_masks(f"set/{part}").fingerprint == read_masks("set").fingerprint == val.fingerprint


def test_pascal_voc_gives_classes_to_a_segmenter_and_its_lists_split_it():
    for n in range(4):
        save(f"voc/JPEGImages/{n}.jpg", np.zeros((12, 18, 3), np.uint8))
        save(f"voc/SegmentationClass/{n}.png", with_palette(CLASSES))
        save(f"voc/SegmentationObject/{n}.png", with_palette(CLASSES * 3))
    Path("voc/ImageSets/Segmentation").mkdir(parents=True)
    for part, names in {"train": "0\r\n1\r\n", "val": "2"}.items():
        Path(f"voc/ImageSets/Segmentation/{part}.txt").write_text(names)
    train, val = read_mask_parts("voc", None, with_val=True)
    assert (len(train), len(val), Legend.infer(train).classes) == (2, 1, ["0", "1", "2"])


@pytest.mark.parametrize(
    "masks",
    [
        [CLASSES, with_palette(CLASSES), np.dstack([CLASSES] * 3)],
        [CLASSES.astype(np.uint16) * 1000],
        [CLASSES * 127],
        [COLOURS[CLASSES], with_palette(CLASSES), np.dstack([COLOURS[CLASSES] | (CLASSES == 0)[..., None], CLASSES])],
        [with_palette(CLASSES), with_palette(2 - CLASSES, COLOURS[::-1])],
    ],
    ids=["indices", "16 bits", "greys", "colours", "a palette each"],
)
def test_three_classes_however_they_were_saved(masks):
    classes, read = classes_of(folder(*masks))
    assert len(classes) == 3
    assert read == [CLASSES.tolist()] * len(masks)


def test_255_among_classes_is_ignored_unless_told_otherwise():
    mask = np.vstack([CLASSES, np.full((1, 18), 255, np.uint8)])
    data = folder(with_palette(mask))
    assert classes_of(data) == (["0", "1", "2"], [mask.tolist()])
    assert Legend.infer(data, ignore="none").classes == ["0", "1", "2", "255"]
    assert Legend.infer(data, ignore="0").classes == ["1", "2", "255"]
    with pytest.raises(HornbookError, match="ignore=7 is neither"):
        Legend.infer(data, ignore="7")


def test_black_and_white_masks_are_two_classes_even_as_jpeg():
    disc = np.hypot(*np.mgrid[-20:20, -20:20]) < 12
    expected = (["background", "foreground"], [disc.tolist()])
    white, ones = folder(disc * np.uint8(255)), folder(disc * np.uint8(1), root="ones")
    lossy = folder(disc * np.uint8(255), root="lossy", suffix=".jpg")
    assert len(lossy.examples[0].pixels) > 10
    for trained in (white, ones, lossy, folder(disc, root="bits")):
        for data in (trained, white, ones, lossy):
            assert classes_of(data, Legend.infer(trained).adapted_to(data)) == expected
    assert classes_of(folder(disc, root="named", names="细胞")) == (["background", "细胞"], [disc.tolist()])
    assert Legend.infer(folder(disc, root="listed", names="255 cell\n0 glass")).classes == ["glass", "cell"]


def test_an_outline_to_ignore_does_not_become_foreground():
    mask = np.choose(CLASSES, np.array([0, 1, 255], np.uint8))
    plain, outlined = folder(np.minimum(CLASSES, 1)), folder(mask, root="outlined")
    assert (
        classes_of(outlined, Legend.infer(plain).adapted_to(outlined))[1] == classes_of(outlined)[1] == [mask.tolist()]
    )


def test_numbered_objects_are_one_class_to_a_segmenter_and_objects_to_a_detector():
    masks = [np.pad(np.arange(1, n + 1, dtype=np.uint16)[None].repeat(3, 0), ((2, 2), (0, 300 - n))) for n in (2, 290)]
    assert classes_of(folder(*masks)) == (["background", "foreground"], [(mask > 0).tolist() for mask in masks])
    scenes = read_annotated("set", annotation_type="masks").images
    assert [len(scene.annotations) for scene in scenes] == [2, 290]
    assert scenes[0].annotations[1].box == (1, 2, 2, 5)
    np.testing.assert_equal(scenes[1].instance_map(7, 300) + 1, masks[1])
    with pytest.raises(HornbookError, match="the most is 255"):
        Legend.infer(read_masks("set"), "classes")


def test_each_region_of_a_named_class_is_an_object():
    for part in ("train", "val"):
        folder(np.hstack([CLASSES, CLASSES]), root=f"set/{part}")
    Path("set/classes.txt").write_text("ground\ncat\ndog")
    train, val = read_annotated_parts("set", None, annotation_type="masks")
    assert train.counts == val.counts == {"cat": 2, "dog": 3}
    assert not train.notes.skipped


def test_classes_match_by_name_and_a_new_one_comes_last():
    train = folder(CLASSES, np.full_like(CLASSES, 3), names="sky\nroad\ncar\nUnlabelled\n")
    other = folder(CLASSES, root="other", names="0 car\n1 boat\n2 sky")
    assert classes_of(train)[1][1] == np.full_like(CLASSES, IGNORE_INDEX).tolist()
    assert classes_of(other, Legend.infer(train).adapted_to(other)) == (
        ["sky", "road", "car", "boat"],
        [np.choose(CLASSES, [2, 3, 0]).tolist()],
    )


def test_a_value_with_no_name_is_refused_with_the_cure():
    data = folder(CLASSES, names="sky\nroad")
    with pytest.raises(HornbookError, match=r"classes.txt has no class for the values 2.*images/0.jpg.*ignore=2"):
        Legend.infer(data)
    assert Legend.infer(data, ignore="2").classes == ["sky", "road"]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("007\r\n\r\ntraffic light 2\r\n", [0, 1]),
        ("Pixel Value, Class\n0, 007\n9, traffic light 2", [0, 9]),
        ("007: 3\ntraffic light 2: 4", [3, 4]),
        ("0 0 0\t007\n64 128 64\ttraffic light 2", pack_colours([[0, 0, 0], [64, 128, 64]])),
        ("name;r;g;b\n007;0;0;0\ntraffic light 2;64;128;64", pack_colours([[0, 0, 0], [64, 128, 64]])),
        ("# label:color_rgb:parts:actions\n007:0,0,0::\ntraffic light 2:9,8,7::", pack_colours([[0] * 3, [9, 8, 7]])),
    ],
)
def test_class_files(text, values):
    Path("classes.txt").write_bytes(text.encode())
    assert read_class_file(Path("classes.txt")).names == dict(zip(values, ["007", "traffic light 2"], strict=True))


def test_a_table_of_classes_goes_by_its_columns_names():
    Path("class_dict.csv").write_text("My classes\n\nB;G;R;Name;Remarks\n0;0;0;sky;\n3.0;2E+00;1;=1+1;rare\n")
    assert read_class_file(Path("class_dict.csv")).names == {0: "sky", int(pack_colours([1, 2, 3])): "=1+1"}


@pytest.mark.parametrize("row", [",1", "road,", "road,1.5", "road,one"])
def test_a_row_of_classes_without_a_name_or_a_whole_number_is_refused(row):
    Path("classes.csv").write_text(f"name,value\nsky,0\n{row}\n")
    with pytest.raises(HornbookError, match="line 3"):
        read_class_file(Path("classes.csv"))


def test_what_cannot_be_used_is_listed_with_its_reason():
    folder(*[CLASSES] * 9)
    Path("set/masks/0.png").unlink()
    Path("set/images/1.jpg").unlink()
    Path("set/masks/2.png").write_bytes(Path("set/masks/2.png").read_bytes()[:50])
    save("set/masks/3.png", CLASSES.T)
    save("set/masks/4.png", CLASSES[::2, ::2])
    data = read_masks("set")
    assert data.notes.skipped == {
        "a picture with no mask": ["images/0.jpg"],
        "a mask with no picture": ["masks/1.png"],
        "its mask: damaged or cut short": ["images/2.jpg"],
        "its mask has other proportions": ["images/3.jpg"],
    }
    assert len(data) == 5


def test_a_class_folder_called_mask_is_no_set_of_masks():
    save("faces/mask/1.png", CLASSES)
    save("faces/bare/2.png", CLASSES)
    assert not holds_masks("faces")
    with pytest.raises(HornbookError, match=r"a picture with no mask\): bare/2.png"):
        read_masks("faces")


def test_a_turned_photo_meets_its_upright_mask():
    exif = Image.Exif()
    exif[274] = 6
    save("set/images/0.jpg", np.rot90(COLOURS[CLASSES]), exif=exif, quality=100, subsampling=0)
    save("set/masks/0.png", CLASSES)
    data = read_masks("set")
    (tile,) = Tiling(Frame(12, 18, 3), 0).tiles(data, Legend.infer(data))
    np.testing.assert_allclose(tile[..., :3], COLOURS[tile[..., 3]], atol=8)


def test_yolo_polygons_are_drawn_as_classes():
    save("set/images/0.jpg", np.zeros((10, 20, 3), np.uint8))
    Path("set/labels").mkdir()
    Path("set/labels/0.txt").write_text("1 0.5 0 1 0 1 1 0.5 1")
    Path("set/classes.txt").write_text("cat\ndog")
    assert classes_of(read_masks("set")) == (["background", "dog"], [[[0] * 10 + [1] * 10] * 10])


def test_tiles_cover_a_large_picture_and_the_padding_of_a_small_one_is_ignored():
    data = folder(CLASSES, CLASSES[:5, 4:9])
    tiles = Tiling(Frame(8, 8, 3), 1).tiles(data, Legend.infer(data))[:][..., -1]
    assert len(tiles) == 2 * 3 + 1
    np.testing.assert_equal(tiles[5], CLASSES[-8:, -8:])
    np.testing.assert_equal(tiles[6], np.pad(CLASSES[:5, 4:9], (0, 3), constant_values=IGNORE_INDEX))


@given(
    arrays(np.int32, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.sampled_from([0, 7, 999])), st.data()
)
def test_resizing_invents_no_value_and_tallies_are_numpys(mask, data):
    height, width = data.draw(st.tuples(st.integers(1, 20), st.integers(1, 20)))
    assert count_values(resize_mask(mask, height, width)).keys() <= count_values(mask).keys()
    np.testing.assert_equal(resize_mask(resize_mask(mask, 3 * len(mask), 2 * mask.shape[1]), *mask.shape), mask)
    assert count_values(mask) == dict(zip(*np.unique(mask, return_counts=True), strict=True))


def test_cvats_masks_give_objects_their_classes_and_its_lists_split_them():
    objects = CLASSES.copy()
    objects[3:6, 6:12] = 3  # two cats that touch
    for n in range(4):
        save(f"set/JPEGImages/{n}.jpg", np.zeros((12, 18, 3), np.uint8))
        save(f"set/SegmentationClass/{n}.png", COLOURS[CLASSES])
        save(f"set/SegmentationObject/{n}.png", with_palette(objects, np.vstack([COLOURS, COLOURS[1:] // 2])))
    Path("set/labelmap.txt").write_text("background:0,0,0::\ncat:0,0,200::\ndog:200,0,0::")
    data = read_annotated("set", annotation_type="masks")
    assert [thing.label for thing in data.images[0].annotations] == ["cat", "dog", "cat"]
    assert not data.notes.skipped

    Path("set/ImageSets/Segmentation").mkdir(parents=True)
    for part, names in {"Train": "0\n1\n", "Validation": "2"}.items():
        Path(f"set/ImageSets/Segmentation/{part}.txt").write_text(names)
    train, val = read_mask_parts("set", None, with_val=True)
    assert (len(train), len(val)) == (2, 1)
    assert "Left out 1 pictures of no part." in train.notes.lines()
    assert [len(part) for part in read_annotated_parts("set", None, annotation_type="masks")] == [2, 1]


def test_a_part_that_is_not_used_is_named():
    for part in ("train", "val"):
        for folder in (f"masked/{part}/images", f"masked/{part}/masks", f"outlined/{part}"):
            Path(folder).mkdir(parents=True)
            Image.new("L", (8, 8)).save(f"{folder}/a.png")
        Path(f"outlined/{part}/a.txt").write_text("0 0 0 1 0 1 1" if part == "train" else "not read")
    Path("masked/val/masks/a.png").unlink()
    assert "a picture with no mask" in read_mask_parts("masked", None, with_val=True)[0].notes.skipped
    assert "The val part" in read_mask_parts("outlined", None, with_val=False)[0].notes.remarks[0]


def drawing(colours):
    """Two discs that touch, and the mask's true classes."""
    down, across = np.mgrid[:96, :96]
    classes = np.where(np.hypot(down - 40, across - 34) < 26, 1, 0)
    classes[np.hypot(down - 56, across - 62) < 26] = len(colours) - 1
    return Image.fromarray(np.array(colours, np.uint8)[classes]), classes


def smoothed(image):
    return image.resize((70, 70), Image.Resampling.BICUBIC).resize(image.size, Image.Resampling.BILINEAR)


@pytest.mark.parametrize(("blur", "suffix"), [(smoothed, ".png"), (Image.Image.copy, ".jpg")])
@pytest.mark.parametrize(
    "colours", [[(0, 0, 0), (128, 0, 0)], [(0, 0, 0), (128, 0, 0), (128, 128, 0)], [0, 128, 255], [0, 90]], ids=str
)
def test_smoothed_and_lossy_masks_give_their_true_classes(colours, blur, suffix):
    image, truth = drawing(colours)
    data, sharp = folder(blur(image), suffix=suffix), folder(image, root="sharp")
    for legend in (Legend.infer(data), Legend.infer(sharp).adapted_to(data)):
        classes, (read,) = classes_of(data, legend)
        assert len(classes) == len(colours)
        table = np.histogram2d(np.ravel(read), truth.ravel(), len(colours))[0]
        assert table.max(0).sum() == table.max(1).sum() > 0.99 * truth.size
    assert "smoothed or lossy" in data.notes.lines()[0]


def test_blur_that_hides_the_classes_is_refused_by_its_cause():
    thin = np.array(drawing([(0, 0, 0), (128, 0, 0)])[0])
    thin[np.eye(96, dtype=bool)[::-1] | np.eye(96, k=1, dtype=bool)[::-1]] = (0, 255, 0)
    cases = [(drawing([0, 1, 2])[0], ".jpg"), (smoothed(drawing([0, 2, 9])[0]), ".png")]
    for number, (mask, suffix) in enumerate([*cases, (smoothed(Image.fromarray(thin)), ".png")]):
        with pytest.raises(HornbookError, match=r"resized smoothly or saved in a lossy format.*nearest pixel"):
            folder(mask, root=f"set{number}", suffix=suffix)


def test_thin_classes_in_a_sharp_mask_are_no_blur():
    lanes = np.zeros((40, 60), np.uint8)
    lanes[:, 5::10] = np.arange(1, 7)
    assert classes_of(folder(lanes)) == (list("0123456"), [lanes.tolist()])


def test_white_among_colours_is_a_class():
    assert Legend.infer(folder(drawing([(255, 255, 255), (200, 0, 0), (0, 0, 200)])[0])).describe() == (
        "The masks hold 3 classes: 255, #0000c8, #c80000."
    )


def test_each_page_of_a_stack_meets_its_own_mask():
    def stack(path, *pages):
        save(path, pages[0], save_all=True, append_images=list(map(Image.fromarray, pages[1:])))

    masks = [CLASSES, CLASSES[::-1], CLASSES[:, ::-1]]
    for name, count in (("a", 3), ("b", 2)):
        stack(f"set/images/{name}.tif", *(mask * 100 for mask in masks))
        stack(f"set/masks/{name}.tif", *masks[:count])
    data = read_masks("set")
    assert classes_of(data)[1] == [mask.tolist() for mask in masks]
    np.testing.assert_array_equal(data.pictures.decoded(Frame(12, 18, 1)).pixels[..., 0], np.multiply(masks, 100))
    assert "number of pages): images/b.tif (3 and 2)" in data.notes.lines()[0]
    assert [len(scene.annotations) for scene in read_annotated("set", annotation_type="masks").images] == [2, 2, 2]


def test_penn_fudan_numbers_its_people_and_its_texts_are_not_yolos():
    Path("set/Annotation").mkdir(parents=True)
    for name, mask in (("FudanPed00001", CLASSES), ("PennPed00002", CLASSES.clip(0, 1))):
        save(f"set/PNGImages/{name}.png", CLASSES)
        save(f"set/PedMasks/{name}_mask.png", mask)
        Path(f"set/Annotation/{name}.txt").write_text(
            f'# Compatible with PASCAL Annotation Version 1.00\nImage filename : "PNGImages/{name}.png"\n'
        )
    Path("set/readme.txt").write_text("1. Directory structure:\n")
    assert Legend.infer(read_masks("set")).classes == ["background", "foreground"]
    assert [len(scene.annotations) for scene in read_annotated("set", annotation_type="masks").images] == [2, 1]
