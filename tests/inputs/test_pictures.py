"""What ordinary input must give, for every task on whole pictures.

Each task is trained twice: on a `messy` folder, and on `plain` files of the same pictures with other validation data.
"""

import contextlib
import csv
import gzip
import html
import io
import re
import shutil
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import hornbook
from hornbook.data.faces.geometry import FLIP_INDICES, TEMPLATE
from hornbook.errors import HornbookError

pytestmark = pytest.mark.xdist_group("pictures")

FACES = {"detector": "none", "width": 4}
JOBS = {  # the model, how its data is laid out, and its options
    "classify": ("resnet", "classes", {"width": 4}),
    "draw": ("dcgan", "classes", {"width": 2}),
    "encode": ("vae", "classes", {"width": 2}),
    "draw a class": ("cgan", "classes", {"width": 2}),
    "draw pairs": ("cogan", "domains", {"width": 2}),
    "restyle": ("cyclegan", "domains", {"width": 2, "blocks": 1}),
    "illustrate": ("text-gan", "captions", {"width": 2}),
    "caption": ("captioner", "captions", {"width": 4, "hidden": 16}),
    "verify": ("face", "classes", FACES | {"task": "verify"}),
    "name": ("face", "classes", FACES | {"task": "classify"}),
    "align": ("face-align", "landmarks", FACES),
}
PREDICTING = ["classify", "encode", "restyle", "caption", "verify", "name", "align"]
ON_CLASSES = [job for job in JOBS if JOBS[job][1] == "classes"]
ON_LISTS = [job for job in JOBS if JOBS[job][1] != "domains"]
ON_CAPTIONS = ["illustrate", "caption"]
NAMING = ["classify", "name"]
WITH_A_SCHEMA_OF_CLASSES = [*NAMING, "verify", "draw a class"]

ODD = ["<script>", "[red]", "$x$", "=1+1"]
LABELS = sorted([*ODD, "007", "012", "null", "NA", "猫"])  # nine pictures, and so one of each class
FORMS = ["RGB.bmp", "CMYK.tif", "RGBA.png", "P.png", "P.gif", "L.png", "I;16.png", "turned.jpg", "RGB.ppm"]
POINTS = np.column_stack([37 * TEMPLATE.real, 8 + 37 * TEMPLATE.imag]).round(1)
COLUMNS = {"classes": ["kind"], "captions": ["caption"], "landmarks": [f"{xy}{n}" for n in "12345" for xy in "xy"]}


def jobs(names=JOBS):
    slow = ["encode", "draw a class", "draw pairs", "illustrate", "name"]  # another job has the same layout of data
    cases = [pytest.param(name, marks=pytest.mark.slow) if name in slow else name for name in names]
    return pytest.mark.parametrize("job", cases, indirect=True)


def save(number, stem, plain):
    """A generated picture of 37 x 53 in one of the `FORMS`, or the same as an ordinary PNG."""
    mode, suffix = FORMS[number % len(FORMS)].split(".")
    blocks = np.random.default_rng(number).integers(256, size=(3, 3, 3), dtype=np.uint8)
    image = Image.fromarray(blocks[..., 0] if mode in ("L", "I;16") else blocks).resize((37, 53), 0)
    stem.parent.mkdir(parents=True, exist_ok=True)
    path = stem.with_name(f"{stem.name}.{'png' if plain else suffix}")
    if mode == "turned":
        exif, file = Image.Exif(), io.BytesIO()
        exif[0x0112] = 6
        image.rotate(90, expand=True).save(file, "JPEG", exif=exif)
        Image.fromarray(np.rot90(Image.open(file), -1)).save(path) if plain else path.write_bytes(file.getvalue())
    elif plain:
        image.convert("RGB").save(path)
    elif mode == "I;16":
        Image.fromarray(np.asarray(image, np.uint16) * 257).save(path)
    else:
        (image.quantize() if mode == "P" else image.convert(mode)).save(path)
    return path


def cut_short(path):
    file = io.BytesIO()
    Image.effect_noise((64, 64), 50).save(file, "JPEG")
    Path(path).write_bytes(file.getvalue()[:900])
    return Path(path)


def gigapixel(path):
    chunks = [b"IHDR" + struct.pack(">2I5B", 40_000, 40_000, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return Path(path)


def lay_out(kind, root, labels, *, plain=False, first=0, faults=()):
    """Gives the rows of a table that lists the pictures. Each of the `faults` writes a file of the last label."""
    root, rows = Path(root), []
    for side in ("trainA", "trainB") if kind == "domains" else [None]:
        for number, label in enumerate([*labels, *labels[-1:] * len(faults)]):
            stem = root / (side or (label if kind == "classes" else "图 片")) / f"{number:02} {ODD[number % 4]}猫的照片"
            if number < len(labels):
                path = save(first + number + 9 * (side == "trainB"), stem, plain)
            else:
                path = (fault := faults[number - len(labels)])(f"{stem} {fault.__name__}.jpg")
            cells = {"captions": [f"一只 {label}"], "landmarks": (POINTS + number % 3).ravel().tolist()}
            rows.append([path.relative_to(root).as_posix(), *cells.get(kind, [label])])
    if kind in ("captions", "landmarks"):
        (root / f"{kind}.txt").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), "utf-8")
    return rows


def write_table(path, rows, between=",", encoding="utf-8"):
    Path(path).write_text("".join(between.join(map(str, row)) + "\n" for row in rows), encoding)
    return Path(path)


def state(folder):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


@dataclass
class Job:
    model: str
    kind: str
    options: dict
    root: Path

    def train(self, data, **options):
        quick = {"steps": 2, "batch_size": 8, "image_size": 20, "checks": 1, "precision": "fp32", "quiet": True}
        return hornbook.train(self.model, data, **quick | self.options | options)

    @property
    def header(self):
        return ["file", *COLUMNS[self.kind]]

    @property
    def val_labels(self):
        """People are verified on strangers."""
        return sorted(["甲", "乙", "丙"] * 3) if self.options.get("task") == "verify" else LABELS

    def new(self, root, first=198, **options):
        return lay_out(self.kind, root, self.val_labels, first=first, **options)

    def prepare(self):
        self.data, faults = self.root / "数据 集", (cut_short, gigapixel)
        lay_out(self.kind, self.data / "训练", LABELS, faults=faults)
        for clutter in (".ipynb_checkpoints", "__MACOSX"):
            save(0, self.data / "训练" / clutter / "0", plain=True)
        self.new(self.data / "验证")
        for path in self.data.rglob("*"):
            path.chmod(0o555 if path.is_dir() else 0o444)
        self.before = state(self.data)
        with contextlib.redirect_stderr(io.StringIO()) as terminal:
            self.messy = self.train(self.data / "训练", val=self.data / "验证", out=self.root / "messy", quiet=False)
        self.terminal = terminal.getvalue()

        self.source = self.root / "plain data"
        rows = lay_out(self.kind, self.source, LABELS, plain=True, faults=faults)
        if self.kind == "classes":
            self.source = write_table(self.source / "labels.csv", [self.header, *rows])
        self.new(self.root / "other", plain=True, first=100)
        self.plain = self.train(self.source, val=self.root / "other", out=self.root / "plain")
        return self


@pytest.fixture(scope="module")
def prepared():
    """The jobs, by name. To save time, their judges train less and their reports have no learning curves."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hornbook.verbs.report.curves", lambda *_, **__: "")
        patch.setattr("hornbook.tasks.generative.judge._FEWEST_STEPS", 3)
        yield {}


@pytest.fixture
def job(request, prepared, tmp_path_factory):
    if request.param not in prepared:
        prepared[request.param] = Job(*JOBS[request.param], tmp_path_factory.mktemp("job")).prepare()
    return prepared[request.param]


# One reader for each kind of file, and split first


@jobs()
def test_training_depends_on_neither_the_form_of_the_files_nor_the_validation_data(job):
    messy, plain = (
        (run.task.weights() | {"thresholds": None}, run.task.schema | {"target": None}, run.task.encoder.files())
        for run in (job.messy, job.plain)
    )
    np.testing.assert_equal(messy, plain)


@jobs()
def test_evaluating_sees_the_same_picture_however_it_was_saved(job):
    job.new("plain", plain=True)
    assert hornbook.evaluate(job.messy.path, "plain") == job.messy.metrics


@jobs(PREDICTING)
def test_predicting_sees_the_same_picture_however_it_was_saved(job):
    files = [[save(number, Path(f"{plain}/{number}"), plain) for number in range(9)] for plain in (False, True)]
    arrays = [np.asarray(Image.open(file)) for file in files[1]]
    found = [job.messy.predictions(inputs).columns | {"input": None} for inputs in (*files, arrays)]
    np.testing.assert_equal(found[:2], found[1:])
    assert len(found[0]["prediction"]) == 9


@jobs(WITH_A_SCHEMA_OF_CLASSES)
def test_labels_stay_strings_and_clutter_is_no_class(job):
    assert job.messy.task.schema["classes"] == job.plain.task.schema["classes"] == LABELS


@jobs(ON_LISTS)
def test_a_table_gives_the_same_however_it_was_saved(job):
    rows = job.new("new")
    table, blank = [job.header, *rows], [""] * len(job.header)
    with_commas = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in table]
    pl.DataFrame(rows, job.header, orient="row").write_excel("new/sheet.xlsx")
    files = [
        *(write_table(f"new/{name}.csv", table, encoding=name) for name in ("utf-8", "utf-8-sig", "gbk", "utf-16")),
        write_table("new/semicolons.csv", with_commas, ";"),
        write_table("new/title.csv", [["Our photos", *blank[1:]], blank, *table]),
        write_table("new/blanks.csv", [*table[:4], [], blank, *table[4:], blank]),
        write_table("new/headless.csv", rows),
        Path("new/sheet.xlsx"),
    ]
    for file in files:
        assert job.messy.evaluate(file) == job.messy.metrics, file


# Match by name


@jobs(ON_LISTS)
def test_columns_match_by_name(job):
    rows = [["class", *job.header[::-1]], *(["a longer remark", *row[::-1]] for row in job.new("new"))]
    run = hornbook.load(job.plain.path, precision="fp32")
    assert run.evaluate(write_table("new/table.csv", rows)) == run.evaluate(job.data / "验证")


@jobs(PREDICTING)
def test_a_table_or_a_frame_of_paths_is_predicted_in_its_order(job):
    files = [save(number, Path(f"new/{number}"), plain=False) for number in (2, 0, 1)]
    frame = pl.DataFrame({"extra": [1, 2, 3], "file": list(map(str, files))})
    frame.write_csv("table.csv")
    for table in ("table.csv", frame):
        np.testing.assert_equal(job.messy.predict(table), job.messy.predict(files))
    with pytest.raises(HornbookError, match="no column of pictures' paths"):
        job.messy.predict(frame.drop("file"))


@jobs([*NAMING, "draw a class"])
def test_data_with_none_of_the_models_classes_is_refused(job):
    lay_out("classes", "new", ["horse", "zebra"])
    with pytest.raises(HornbookError, match="the model's"):
        job.messy.evaluate("new")


@jobs(["align"])
def test_left_and_right_may_be_the_persons_own(job):
    rows = [[name, *np.reshape(cells, (5, 2))[list(FLIP_INDICES)].ravel()] for name, *cells in job.new("new")]
    assert job.messy.evaluate(write_table("new/landmarks.txt", rows, " ")) == job.messy.metrics


# All input is used, or counted with a reason


@jobs()
def test_training_lists_what_cannot_be_read(job):
    for text in (job.terminal, job.messy.report.read_text("utf-8")):
        words = "".join(text.split())
        assert re.search(r"cutshort\):[^.]*cut_short.jpg", words) and re.search(r"178megapixels[^.]*gigapixel", words)


@jobs()
def test_evaluating_lists_what_cannot_be_read_and_scores_the_rest(job, cli):
    job.new("new", faults=[cut_short])
    assert "cut_short.jpg" in cli("evaluate", job.messy.path, "new").err
    assert job.messy.evaluate("new") == job.messy.metrics


@jobs(PREDICTING)
def test_predicting_lists_what_cannot_be_read_in_a_folder_and_refuses_it_alone(job, cli):
    save(0, Path("new/good"), plain=True)
    outcome = cli("predict", job.messy.path, cut_short("new/cut.jpg").parent, "--json")
    assert "cut.jpg" in outcome.err
    assert [Path(row["input"]).name for row in outcome.json["predictions"]] == ["good.png"]
    assert "cut short" in cli("predict", job.messy.path, "new/cut.jpg").error
    assert "no such file" in cli("predict", job.messy.path, "gone.jpg").error


@jobs(ON_LISTS)
def test_a_label_with_no_picture_and_an_unlabelled_row_are_counted(job, cli):
    rows = job.new("new")
    strays = [["gone.png", *rows[0][1:]], [rows[0][0], *[""] * len(rows[0][1:])]]
    table = write_table("new/table.csv", [job.header, *rows, *strays])
    assert job.messy.evaluate(table) == job.messy.metrics
    said = cli("evaluate", job.messy.path, table).err
    assert "(no such picture): line 11: gone.png" in said and "line 12" in said


@jobs([*NAMING, "verify", "draw a class", *ON_CAPTIONS, "align"])
def test_a_picture_that_the_folders_list_leaves_out_is_counted(job, cli):
    rows = job.new("zip/new")
    if job.kind == "classes":
        shutil.move("zip/new", "pictures")
        shutil.copytree("pictures", "zip/new/pictures")
        write_table("zip/new/labels.csv", [job.header, *([f"pictures/{name}", label] for name, label in rows)])
    save(0, Path("zip/new/stray"), plain=True)
    assert "Skipped 1 (not in the list): stray.png." in cli("evaluate", job.messy.path, "zip").err


@jobs(ON_CAPTIONS)
def test_a_file_of_captions_with_no_picture_is_counted(job, cli):
    for number in range(3):
        save(number, Path(f"new/{number}"), plain=True)
        Path(f"new/{number + 1}.txt").write_text("a cat")
    said = cli("evaluate", job.messy.path, "new").err
    assert "(no caption): 0.png" in said and "3.txt" in said


@jobs(ON_CAPTIONS)
def test_a_test_part_is_counted(job):
    for part in ("train", "val", "test"):
        job.new(f"split/{part}")
    assert "Skipped 1 (not the training or the validation set): test." in job.train("split").record.notes


@jobs()
def test_a_large_share_skipped_is_an_error(job):
    job.new("new", first=99, faults=[cut_short] * 10)
    with pytest.raises(HornbookError, match="only 9 of 19"):
        job.messy.evaluate("new")
    with pytest.raises(HornbookError, match="only 9 of 19"):
        job.train("new", val=job.data / "验证")


@jobs([*NAMING, "verify"])
def test_one_readable_class_is_refused(job):
    lay_out("classes", "new", ["cat"] * 3)
    Path("new/dog").mkdir()
    Path("new/dog/phone.heic").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(HornbookError, match=r"only of 'cat'.*phone.heic"):
        job.train("new", val=job.data / "验证")


@jobs(ON_CLASSES)
def test_a_target_is_refused_where_there_is_no_table(job):
    with pytest.raises(HornbookError, match="leave out --target"):
        job.train(job.data / "训练", target="kind")


# Zero, one and odd sizes


@jobs([name for name in JOBS if name != "verify"])
def test_one_picture_can_be_scored(job):
    lay_out(job.kind, "new", LABELS[:1])
    assert np.isfinite(list(job.messy.evaluate("new").values())).all()


@jobs()
def test_an_empty_folder_is_refused(job):
    Path("empty").mkdir()
    for use in (job.train, job.messy.evaluate):
        with pytest.raises(HornbookError, match="empty"):
            use("empty")


@jobs(PREDICTING)
def test_pictures_of_any_size_and_none_are_predicted(job):
    assert len(job.messy.predict([np.zeros(shape, np.uint8) for shape in [(1, 1), (1, 900, 3), (900, 2, 4)]])) == 3
    assert job.messy.predict([]) == []


@jobs([*NAMING, "draw a class"])
def test_a_class_of_one_example_trains_and_is_not_held_out(job):
    lay_out("classes", "new", ["many"] * 10 + ["one"])
    run = job.train("new")
    assert run.task.schema["classes"] == ["many", "one"]
    assert [len(part) for part in run.parts] == [9, 2]


# Any string


@jobs(["illustrate"])
@pytest.mark.parametrize("prompt", ["", " ", "ᚠ 🦓 never seen", "猫" * 100_000], ids=len)
def test_any_prompt_is_drawn(job, prompt):
    (file,) = job.messy.generate(prompt, n=1)
    assert Image.open(file).size == (20, 20)


@jobs(ON_CAPTIONS)
def test_captions_of_unseen_words_and_any_length_are_scored(job):
    rows = [[row[0], text] for row, text in zip(job.new("new"), ["ᚠ 🦓", "!", f'"{"x" * 200_000} y"'], strict=False)]
    assert np.isfinite(list(job.messy.evaluate(write_table("new/captions.txt", rows, "\t")).values())).all()


# Work is never lost


@jobs()
def test_an_edit_that_keeps_the_files_size_is_seen(job):
    """Of a label; or where there are none, of a picture."""
    shutil.copytree(job.root / "plain data", "new")
    edited = {"classes": "labels.csv", "domains": "trainA/00 <script>猫的照片.png"}.get(job.kind, f"{job.kind}.txt")
    source, file = Path("new", edited) if job.kind == "classes" else "new", Path("new", edited)
    if job.kind == "domains":
        Image.new("RGB", (37, 53), "red").save(other := io.BytesIO(), "PNG")
        content = other.getvalue().ljust(file.stat().st_size, b"\0")
    else:
        content = file.read_bytes().replace(
            *((b"\t13.", b"\t12.") if job.kind == "landmarks" else (b"007\n", b"012\n"))
        )
    assert len(content) == file.stat().st_size
    before = job.plain.read(source).fingerprint
    file.write_bytes(content)
    assert job.plain.read(source).fingerprint != before
    with pytest.raises(HornbookError, match="has changed"):
        hornbook.resume(job.plain.path, data=source, steps=3)


# A plain laptop


@jobs()
def test_read_only_data_under_a_chinese_path_is_left_untouched(job):
    assert hornbook.load(job.messy.path, precision="fp32").evaluate() == job.messy.metrics
    assert state(job.data) == job.before


# Users' text stays text


@jobs()
def test_names_are_shown_as_typed_in_the_report_and_the_terminal(job):
    page = job.messy.report.read_text("utf-8")
    assert "<script>" not in page
    for text in (html.unescape(page), " ".join(job.terminal.split())):
        assert "09 [red]猫" in text and "10 $x$猫" in text
    if job.model in ("resnet", "cgan") or job.options.get("task") == "classify":
        assert all(f">{html.escape(label)}<" in page for label in ODD)


@jobs(PREDICTING)
def test_predictions_show_names_as_typed_and_hold_no_live_formula(job, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100000")
    files = [save(0, Path(name), plain=True) for name in ODD]
    shown = cli("predict", job.messy.path, *files).out
    assert all(file.name in shown for file in files)
    job.messy.predict(files, out="." if job.model == "cyclegan" else "predictions.csv")
    rows = list(csv.DictReader(Path("predictions.csv").read_text("utf-8-sig").splitlines()))
    assert [row["input"] for row in rows] == ["<script>.png", "[red].png", "$x$.png", "'=1+1.png"]
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


@jobs(["draw a class"])
def test_any_class_can_be_asked_for_by_its_name(job):
    drawn = {job.messy.generate(label=label, n=1, seed=0)[0].read_bytes() for label in LABELS}
    assert len(drawn) == len(LABELS)


# Limits


@jobs(PREDICTING)
def test_a_gigapixel_picture_is_refused(job):
    with pytest.raises(HornbookError, match="over 178 megapixels"):
        job.messy.predict(gigapixel("vast.png"))


@jobs(ON_CLASSES)
@pytest.mark.parametrize("shape", [(60_000, 4000, 4000), (20_000_000, 1, 1)])
def test_a_vast_idx_file_is_refused_from_its_header(job, shape):
    Path("train-images-idx3-ubyte.gz").write_bytes(gzip.compress(struct.pack(">4s3I", b"\0\0\x08\x03", *shape)))
    Path("train-labels-idx1-ubyte").touch()
    for use in (job.train, job.messy.evaluate):
        with pytest.raises(HornbookError, match="may hold 10,000,000 in 2 GB"):
            use("train-images-idx3-ubyte.gz")


@jobs()
def test_a_model_larger_than_memory_is_refused(job):
    with pytest.raises(HornbookError, match="too large"):
        job.train(job.data / "训练", val=job.data / "验证", width=10**10)
