"""Ordinary input, through train, evaluate and predict, for every task on annotated pictures."""

import csv
import html
import json
import shutil
import struct
import zlib
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import hornbook
from hornbook.errors import HornbookError

pytestmark = [pytest.mark.xdist_group("scenes"), pytest.mark.usefixtures("blank_plots")]

REGIONS = {"proposals": 16, "regions": 16, "most_boxes": 4, "confidence": 0.0, "mirror": True}
MODELS = {
    "yolov2": {"most_boxes": 4, "confidence": 0.0, "width": 8, "neck": 16},
    "sppnet": REGIONS | {"search_size": 32},
    "fast-rcnn": REGIONS | {"search_size": 32},
    "faster-rcnn": REGIONS,
    "mask-rcnn": REGIONS,
    "fcn": {},
    "cpm": {"tolerance": 1.0, "stages": 2, "hidden": 8},
    "openpose": {"tolerance": 1.0, "confidence": 0.0, "stages": 2, "hidden": 16},
}
POSE_MODELS = ["cpm", "openpose"]
SLOW = ["sppnet", "fast-rcnn"]  # they read their data as faster-rcnn does
every_model = pytest.mark.parametrize(
    "model", [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in MODELS]
)

HEIGHT, WIDTH = 37, 53
NAMES, IDS = ["=1+1 <script>[red]$x$", "我家的小猫", "只有一个"], [90, 0, 7]
LIKE_NUMBERS = ["007", "012", "null", "NA"]
JOINTS = ["left <script>[red]$x$", "right <script>[red]$x$", "=1+1"]
COLOURS = [(230, 40, 40), (40, 200, 60), (60, 90, 240), (230, 220, 40)]


def objects(number):
    """Each as its class and its box. The first picture has none, and class 2 has one example."""
    first = (0, (2 + number, 3 + number % 4, 18 + number, 21 + number % 4))
    second = (2 if number == 8 else 1, (32, 16 - number, 50, 34 - number))
    return [] if number == 0 else [first] if number % 3 == 0 else [first, second]


def picture(number):
    """The fifth is grey."""
    image = Image.new("RGB", (WIDTH, HEIGHT), (40 + number,) * 3)
    for kind, box in objects(number):
        image.paste(COLOURS[kind], box)
    return image.convert("L").convert("RGB") if number == 4 else image


def corners(box):
    return np.reshape(box, 4)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)


def joints(box):
    left, top, right, bottom = box
    return np.array([[left + 2, top + 2, 2], [right - 2, top + 2, 2], [(left + right) / 2, bottom - 2, 2]])


def put(path, content, encoding="utf-8"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content, ensure_ascii=False), encoding)


def save(path, image, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def turned(path, image):
    """As a camera that is held on its side saves it."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return save(path, image.rotate(90, expand=True), exif=exif)


def in_another_form(path, number):
    image = picture(number)
    if number == 5:
        return turned(path, image)
    if number == 4:
        return save(path, Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257))
    if number % 3 == 0:
        return save(path, image.convert("CMYK"), format="TIFF")
    return save(path, image.convert("RGBA") if number % 3 == 1 else image.quantize(8))


def plainly(path, number):
    return save(path, picture(number))


def gigapixel(path):
    chunks = [b"IHDR" + struct.pack(">2I5B", 40_000, 40_000, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(b"\0"), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def truncated(path):
    Image.effect_noise((WIDTH, HEIGHT), 60).convert("RGB").save(path, "JPEG")
    Path(path).write_bytes(Path(path).read_bytes()[:900])


def coco(folder, numbers=range(9), *, ids=IDS, order=(0, 1, 2), form=plainly, name="标注.json", encoding="utf-8"):
    for number in numbers:
        form(Path(folder, f"我拍的照片 {number}.png"), number)
    annotations = [
        {"image_id": 500 + number, "category_id": ids[kind], "bbox": [*box[:2], box[2] - box[0], box[3] - box[1]]}
        | {"segmentation": [corners(box).ravel().tolist()], "keypoints": joints(box)[list(order)].ravel().tolist()}
        for number in numbers
        for kind, box in objects(number)
    ]
    images = [{"id": 500 + number, "file_name": f"我拍的照片 {number}.png"} for number in numbers]
    categories = [{"id": ids[n], "name": NAMES[n], "keypoints": [JOINTS[joint] for joint in order]} for n in order]
    put(Path(folder, name), {"images": images, "annotations": annotations, "categories": categories}, encoding)
    return Path(folder)


def yolo_line(model, kind, box):
    size, (start, end) = np.array([WIDTH, HEIGHT]), np.reshape(box, (2, 2))
    posed = [*(start + end) / 2 / size, *(end - start) / size, *(joints(box) / [*size, 1]).ravel()]
    return " ".join(
        [str(kind), *(f"{n:.4f}" for n in (posed if model in POSE_MODELS else (corners(box) / size).ravel()))]
    )


def flawed_yolo(folder, model, form=plainly):
    """With classes that look like numbers or like gaps, and joints that have no names."""
    for number in range(9):
        form(Path(folder, "images", f"{number}.png"), number)
        lines = [yolo_line(model, kind + (number == 7) * 2, box) for kind, box in objects(number)]
        put(Path(folder, "labels", f"{number}.txt"), "\n".join(lines))
    put(Path(folder, "data.yaml"), f"names: [{', '.join(LIKE_NUMBERS)}]")
    for name in ("cut", "huge", "orphan"):
        put(Path(folder, "labels", f"{name}.txt"), yolo_line(model, 0, (5, 5, 25, 25)))
    truncated(Path(folder, "images", "cut.jpg"))
    gigapixel(Path(folder, "images", "huge.png"))
    with Path(folder, "labels", "3.txt").open("a") as file:
        file.write(
            f"\n{yolo_line(model, 0, (9, 9, 9, 20))}\nsee above\n0 0.5 0.5 0.1 0.1 0.5 0.5 0.5 0.5 0.5 0.5 0.5\n"
        )
    return Path(folder)


def train(model, data, **options):
    usual = {"size": "tiny", "image_size": 64, "steps": 2, "batch_size": 8, "checks": 1, "quiet": True}
    usual["split"] = "random"  # so that the training pictures may be given for validation too
    return hornbook.train(model, data, **usual | MODELS[model] | options)


def plain(predictions):
    return [found.tolist() if isinstance(found, np.ndarray) else list(found) for found in predictions]


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def same_weights(one, other):
    theirs = other.task.weights()
    return all(np.array_equal(weight, theirs[name]) for name, weight in one.task.weights().items())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Nine pictures, read-only, among what other programs leave behind."""
    folder = coco(tmp_path_factory.mktemp("数据 集"))
    for clutter in (".ipynb_checkpoints", "__MACOSX"):
        coco(folder / clutter, [1], ids=[1, 2, 3])
    for path in (paths := [folder, *folder.rglob("*")]):
        path.chmod(0o555)
    yield folder
    for path in paths:
        path.chmod(0o755)


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    """Far enough to score above 0, so that equal scores mean that the same was read."""

    @cache
    def run(model):
        steps = 40 if model == "openpose" else 12
        run = train(model, data, val=data, steps=steps, out=tmp_path_factory.mktemp("run"))
        assert run.metrics[run.task.headline] > 0
        return run

    return run


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    @cache
    def run(model):
        folder = flawed_yolo(tmp_path_factory.mktemp("flawed"), model)
        return train(model, folder, val=folder, out=tmp_path_factory.mktemp("run"))

    return run


# One reader for each kind of file


@every_model
def test_a_picture_is_the_same_in_any_mode_depth_and_orientation(model, trained, data):
    run, other = trained(model), coco("other", form=in_another_form)
    assert run.evaluate(other) == run.metrics
    assert plain(run.predict(other)) == plain(run.predict(data))


@every_model
def test_a_turned_jpeg_is_upright_under_its_labels(model, trained):
    def jpeg(path, number):
        turned(path.with_suffix(".jpg"), picture(number))

    def upright(path, number):
        save(path, ImageOps.exif_transpose(Image.open(Path("turned", path.name).with_suffix(".jpg"))))

    run, folders = trained(model), [coco("turned", form=jpeg), coco("upright", form=upright)]
    assert run.evaluate(folders[0]) == run.evaluate(folders[1])
    assert plain(run.predict(folders[0])) == plain(run.predict(folders[1]))


@pytest.mark.parametrize("model", ["fcn", "mask-rcnn"])
@pytest.mark.parametrize("two", [False, True])
def test_a_mask_has_only_its_own_classes_at_any_size(model, two):
    for number in range(1, 6):
        mask = Image.new("L" if two else "P", (WIDTH, HEIGHT))
        for kind, box in [*objects(number), *[(254, (0, 34, WIDTH, HEIGHT))] * (not two)]:
            mask.paste(255 if two else kind + 1, box)
        if not two:
            mask.putpalette(bytes(range(256)) * 3)
        save(f"set/masks/{number}.png", mask.resize((2 * WIDTH, 2 * HEIGHT), Image.Resampling.NEAREST))
        plainly(f"set/images/{number}.png", number)
    run = train(model, "set", val="set")
    if model == "fcn":
        assert run.task.schema["classes"] == (["background", "foreground"] if two else ["0", "1", "2"])
        assert set(np.unique(run.predict(picture(1).resize((200, 90))))) <= set(range(3 - two))
    else:
        read = [[annotation.box for annotation in image.annotations] for image in run.read().images]
        assert read == [[box for _, box in objects(number)] for number in range(1, 6)]


@every_model
def test_labels_that_look_like_numbers_or_gaps_stay_strings(model, flawed):
    run = flawed(model)
    if model in POSE_MODELS:
        assert run.task.skeleton.label == "007"
    else:
        assert set(run.task.schema["classes"]) - {"background"} == set(LIKE_NUMBERS)
    assert hornbook.load(run.path).evaluate() == run.metrics


@every_model
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_labels_read_the_same_in_any_encoding(model, encoding, trained):
    assert trained(model).evaluate(coco("set", encoding=encoding)) == trained(model).metrics


@pytest.mark.parametrize("model", [model for model in MODELS if model not in POSE_MODELS])
def test_labelmes_files_score_as_cocos(model, trained):
    for number in range(9):
        shapes = [{"label": NAMES[kind], "points": corners(box).tolist()} for kind, box in objects(number)]
        put(f"set/{number}.json", {"shapes": shapes, "imagePath": "stale.jpg"})
        plainly(f"set/{number}.png", number)
    assert trained(model).evaluate("set") == trained(model).metrics


# Match by name


@every_model
def test_classes_and_joints_match_by_name_in_whatever_order_each_file_lists_them(model, trained):
    coco("set", range(4), ids=[1, 2, 3], order=(2, 0, 1), name="a.json")
    coco("set", range(4, 9), ids=[7, 90, 0], order=(1, 2, 0), name="b.json")
    assert trained(model).evaluate("set") == trained(model).metrics


@every_model
def test_data_with_none_of_the_models_names_is_refused(model, trained):
    content = json.loads((coco("set") / "标注.json").read_bytes())
    for category in content["categories"]:
        category |= {"name": f"other {category['id']}", "keypoints": ["a", "b", "c"]}
    for annotation in content["annotations"]:
        annotation["segmentation"] = [corners((0, 0, WIDTH, HEIGHT)).ravel().tolist()]
    put("set/标注.json", content | {"images": content["images"][1:]})
    with pytest.raises(HornbookError, match="the model's"):
        trained(model).evaluate("set")


@pytest.mark.parametrize("model", [model for model in MODELS if model != "fcn"])
def test_the_results_have_the_users_ids(model, trained, data):
    trained(model).predict(data / "标注.json", out="results.json")
    results = json.loads(Path("results.json").read_bytes())
    assert set() < {(one["category"], one["category_id"]) for one in results} <= set(zip(NAMES, IDS, strict=True))
    assert {one["image_id"] - int(one["file_name"][-5]) for one in results} == {500}


@pytest.mark.parametrize("model", POSE_MODELS)
def test_a_mirrored_pose_swaps_left_and_right_and_needs_known_pairs(model, trained, flawed, data, monkeypatch):
    kind, seen = type(trained(model).model), []
    assert not flawed(model).settings["mirror"]
    with pytest.raises(HornbookError, match="mirror needs"):
        train(model, flawed_yolo("unnamed", model), mirror=True)

    def watched(self, images, people, loss=kind.loss):
        seen.append(people.keypoints[people.is_labelled.all(2)])
        return loss(self, images, people)

    monkeypatch.setattr(kind, "loss", watched)
    assert train(model, data, degrees=0).settings["mirror"]
    poses = np.concatenate(seen)
    assert len(poses) > 8 and (poses[:, 0, 0] < poses[:, 1, 0]).all()


# All input is used, or counted with a reason


@every_model
def test_what_cannot_be_used_is_listed(model, flawed, cli):
    run, folder = flawed(model), flawed_yolo("set", model)
    places = ["cut.jpg", "huge.png", "orphan.txt", "3.png, object 2", "3.txt, line 3", "3.txt, line 4", "megapixels"]
    for said in (" ".join(run.record.notes), run.report.read_text("utf-8"), cli("evaluate", run.path, folder).err):
        assert [place for place in places if place not in said] == []
    predicted = cli("predict", run.path, folder / "images", "--out", "out.csv", "--json")
    assert predicted.json["count"] == 9
    assert "cut.jpg" in predicted.err
    assert "cut short" in cli("predict", run.path, folder / "images" / "cut.jpg").error


@every_model
def test_a_large_share_skipped_is_an_error(model, trained, data):
    coco("set", form=lambda path, number: truncated(plainly(path, number)) if number > 2 else plainly(path, number))
    run = trained(model)
    for verb in (lambda folder: train(model, folder, val=data), run.evaluate, run.predict):
        with pytest.raises(HornbookError, match=r"only 3 of 9 .*cut short"):
            verb("set")


# Zero, one and odd sizes


@every_model
def test_an_empty_picture_a_lone_example_and_nine_pictures_at_batch_eight_all_train(model, trained):
    run = trained(model)
    assert "Training on 9 pictures" in " ".join(run.record.notes)
    assert not any("Skipped" in note for note in run.record.notes)
    assert model in POSE_MODELS or NAMES[2] in run.task.schema["classes"]


@every_model
def test_results_are_in_the_pixels_of_a_picture_of_any_size(model, trained):
    run, sizes = trained(model), [(WIDTH, HEIGHT), (1, 1), (3, 400), (4 * WIDTH, 4 * HEIGHT)]
    results = run.predict([picture(1).resize(size, Image.Resampling.NEAREST) for size in sizes], out="out")
    for number, (found, size) in enumerate(zip(results, sizes, strict=True)):
        if model in ("fcn", "mask-rcnn"):
            assert Image.open(f"out/masks/picture {number}.png").size == size
        if model != "fcn":
            assert Image.open(f"out/picture {number}.jpg").size == size
        if model not in ("fcn", *POSE_MODELS):
            assert all(
                0 <= edge <= side + 1e-3 for one in found for edge, side in zip(one["box"], size * 2, strict=True)
            )
    if model != "fcn":
        small, large = (np.mean([one["box"] for one in results[number]]) for number in (0, 3))
        assert large / small == pytest.approx(4, rel=0.4)


# Split first, and work is never lost


@every_model
def test_training_depends_neither_on_the_validation_part_nor_on_how_pictures_were_saved(model, flawed):
    def inverted(path, number):
        save(path, ImageOps.invert(picture(number)).resize((90, 200)))

    val = flawed_yolo("val", model, inverted)
    put("val/data.yaml", "names: ['007', new, other, classes]")
    run = train(model, flawed_yolo("set", model, in_another_form), val=val)
    assert (run.task.schema, run.settings) == (flawed(model).task.schema, flawed(model).settings)
    assert same_weights(run, flawed(model))


@every_model
def test_a_label_edited_without_changing_its_size_is_used(model, flawed):
    before, label = flawed(model), flawed_yolo("set", model) / "labels" / "6.txt"
    size = label.stat().st_size
    put(label, yolo_line(model, 0, np.add(objects(6)[0][1], 6)))
    assert label.stat().st_size == size
    after = train(model, "set", val="set")
    assert not same_weights(after, before)
    shutil.copy(Path(before.record.data["train"], "labels", "6.txt"), label)
    with pytest.raises(HornbookError, match="has changed"):
        hornbook.load(after.path).evaluate()


# A plain laptop, users' text, and limits


@every_model
def test_read_only_data_in_a_chinese_folder_is_left_untouched(model, trained, data):
    run = hornbook.load(trained(model).path)
    assert run.evaluate() == run.metrics
    run.predict(data, out="结果 一")
    assert len(list(Path("结果 一").rglob("我拍的照片 *.jpg"))) == 9
    ours = {path.name: content for path, content in contents(data).items() if path.parent == data and content}
    assert ours == {path.name: content for path, content in contents(coco("fresh")).items()}


@every_model
def test_names_are_shown_as_typed_and_are_never_a_formula(model, trained, data, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    run = trained(model)
    page = run.report.read_text("utf-8")
    assert "<script>[red]" not in page
    assert html.escape(NAMES[0]) in page
    assert NAMES[0] in cli("predict", run.path, data).out
    run.predict([plainly("=cmd.png", 1), data], out="out.csv")
    cells = [cell for row in csv.reader(Path("out.csv").read_text("utf-8-sig").splitlines()) for cell in row]
    assert "'=cmd.png" in cells
    assert any(NAMES[0] in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


@every_model
def test_a_gigapixel_picture_and_a_model_larger_than_memory_are_refused(model, trained, data):
    gigapixel("huge.png")
    with pytest.raises(HornbookError, match="178 megapixels"):
        trained(model).predict("huge.png")
    with pytest.raises(HornbookError, match="too large"):
        train(model, data, width=10**10)


@pytest.mark.parametrize("model", POSE_MODELS)
def test_a_skeleton_of_too_many_joints_is_refused(model):
    person = {"boxes": [[0, 0, 9, 9]], "labels": ["face"], "keypoints": np.ones((1, 1001, 2))}
    with pytest.raises(HornbookError, match="1,001 joints to a face, and the most is 1,000"):
        train(model, [(picture(1), person)] * 5)
