import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

import hornbook
from hornbook.data.faces.cascade import detect_faces
from hornbook.data.faces.sample import sample_faces

pytestmark = [pytest.mark.xdist_group("faces"), pytest.mark.usefixtures("blank_plots")]

QUICK = {"size": "tiny", "image_size": 32, "checks": 1, "quiet": True}
FEW_PEOPLE = sample_faces()[0].subset(range(48))


@pytest.fixture(scope="module")
def run(tmp_path_factory, blank_plots):
    return hornbook.train("face", steps=100, out=tmp_path_factory.mktemp("face"), false_accept=0.1, **QUICK)


@pytest.fixture
def people(run):
    """Eight who were not trained on, with eight photos each."""
    val = run.parts[1]
    for number, pixels in enumerate(val.sources):
        (folder := Path("people", f"人 {number // 8}")).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number % 8}.png")
    return sorted(Path("people").iterdir())


@pytest.fixture(scope="module")
def aligner(tmp_path_factory, blank_plots):
    return hornbook.train("face-align", steps=2, width=4, out=tmp_path_factory.mktemp("aligner"), **QUICK)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Matplotlib's portrait of Grace Hopper: once, twice, and not at all."""
    folder, portrait = (
        tmp_path_factory.mktemp("photos"),
        Image.open(cbook.get_sample_data("grace_hopper.jpg")).reduce(4),
    )
    portrait.save(folder / "one.png")
    Image.fromarray(np.hstack([portrait, portrait])).save(folder / "two.png")
    Image.new("RGB", (90, 60), "teal").save(folder / "none.png")
    return folder


def test_new_people_are_named_and_strangers_are_not(run, people, cli):
    for person in people[:4]:
        assert cli("face", "enrol", run.path, person.name, person / "0.png", "--json").json["people"] == {
            person.name: 1
        }
    rows = cli("face", "identify", run.path, "people", "--json").json["predictions"]
    known, strangers = rows[:32], rows[32:]
    assert np.mean([row["prediction"] == Path(row["input"]).parent.name for row in known]) > 0.5
    assert np.mean([row["prediction"] == "unknown" for row in strangers]) > 0.7


def test_verifying_against_a_photo_or_a_name(run, people, cli):
    cli("face", "enrol", run.path, "people")
    photo = people[0] / "0.png"
    assert cli("face", "verify", run.path, photo, photo, "--json").json["similarity"] == pytest.approx(1)
    verdicts = [cli("face", "verify", run.path, photo, "--name", one.name, "--json").json["same"] for one in people]
    assert verdicts[0] and sum(verdicts) < 3
    assert "Did you mean" in cli("face", "verify", run.path, photo, "--name", "人 00").error


def test_forgetting_leaves_nothing_of_a_person(run, people, cli):
    faces = hornbook.Faces(run)
    assert faces.enrol(None, "people") == faces.enrol(None, "people") == {person.name: 8 for person in people}
    assert Path("gallery.json").stat().st_mode & 0o077 == 0
    assert cli("face", "forget", people[0].name, "nobody").error
    assert people[0].name in json.loads(Path("gallery.json").read_bytes())["people"]
    assert cli("face", "forget", people[0].name).status == 0
    assert people[0].name not in Path("gallery.json").read_text("utf-8")
    assert people[0].name not in {row["prediction"] for row in faces.identify(people[0])}


def test_a_damaged_photo_in_a_folder_of_people_is_listed(run, people):
    for photo in [people[0] / "0.png", *people[1].iterdir()]:
        photo.write_bytes(photo.read_bytes()[:200])
    faces = hornbook.Faces(run)
    assert faces.enrol(None, "people") == {people[0].name: 7} | {person.name: 8 for person in people[2:]}
    assert len(faces.notes.skipped["damaged or cut short"]) == 9


def test_forgetting_through_a_link_changes_the_gallery_itself(run, people):
    hornbook.Faces(run).enrol("a", people[0])
    Path("link.json").symlink_to("gallery.json")
    hornbook.Faces(run, "link.json").forget("a")
    assert json.loads(Path("gallery.json").read_bytes())["people"] == {}


def test_a_score_on_people_who_were_trained_on_says_so(run):
    known = run.parts[0].subset(range(16))
    run.evaluate(known)
    assert "2 of these people were trained on" in known.notes.lines()[0]


def test_a_gallery_is_refused_by_another_model(run, people):
    hornbook.Faces(run).enrol("a", people[0])
    other = hornbook.Faces(hornbook.train("face", FEW_PEOPLE, steps=1, **QUICK))
    for use in (lambda: other.identify(people[0]), lambda: other.enrol("b", people[1])):
        with pytest.raises(hornbook.HornbookError, match="another model"):
            use()


def test_a_file_that_is_no_gallery_is_not_overwritten(run, people, cli):
    Path("gallery.json").write_text('{"mine": 1}')
    assert "gallery.json" in cli("face", "enrol", run.path, "a", people[0]).error
    assert Path("gallery.json").read_text() == '{"mine": 1}'


def test_the_cascade_finds_the_face_in_a_photo(photos):
    [(left, top, right, bottom)] = detect_faces(Image.open(photos / "one.png"))
    assert 25 < left < 55 < 75 < right < 105 and 15 < top < 45 < 65 < bottom < 95


def test_each_face_of_a_photo_gives_one_result(run, photos):
    faces = hornbook.Faces(run, detector="cascade")
    assert faces.enrol("Hopper", [photos, photos / "one.png"]) == {"Hopper": 1}
    assert list(map(len, faces.notes.skipped.values())) == [1, 1]
    assert [Path(row["input"]).stem for row in faces.identify(photos)] == ["one", "two", "two"]
    assert faces.identify(photos / "none.png") == []
    with pytest.raises(hornbook.HornbookError, match="shows 2 faces"):
        faces.verify(photos / "two.png", name="Hopper")


def test_a_threshold_is_never_set_on_people_who_were_trained_on(people):
    for number, photo in enumerate(sorted(Path("people").glob("*/*"))):  # new photos of the same people
        Path("again", photo.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(photo).rotate(90).save(Path("again", photo.parent.name, f"{number}.png"))
    with pytest.raises(hornbook.HornbookError, match="not trained on"):
        hornbook.train("face", "people", val="again", steps=1, detector="none", **QUICK)


@pytest.mark.parametrize("loss", ["arcface", "triplet"])
def test_a_margin_raises_the_training_loss(loss):
    def first_loss(margin):
        run = hornbook.train("face", FEW_PEOPLE, steps=1, loss=loss, margin=margin, **QUICK)
        (row,) = csv.DictReader((run.path / "history.csv").read_text("utf-8").splitlines())
        return float(row["train_loss"])

    assert first_loss(margin=0.5) > first_loss(margin=0) + 0.1


def test_a_closed_set_names_each_face_as_evaluate_does():
    run = hornbook.train("face", FEW_PEOPLE, task="classify", steps=20, **QUICK)
    _, val = run.parts
    accuracy = np.mean(np.array(run.predict(val.sources)) == val.labels)
    assert accuracy == pytest.approx(run.metrics["accuracy"])
    assert accuracy > 0.5


def test_triplets_learn_too():
    run = hornbook.train("face", steps=40, loss="triplet", **QUICK)
    assert run.metrics["auc"] > run.record.baseline["auc"] + 0.05


def test_an_aligner_travels_inside_the_run_and_writes_its_faces(aligner, people):
    aligner.predict(people[0], out="aligned")
    assert len(list(Path("aligned").glob("*.png"))) == len(json.loads(Path("aligned/landmarks.json").read_bytes())) == 8
    shutil.copytree(aligner.path, "aligner")
    run = hornbook.train("face", "people", steps=2, width=4, aligner="aligner", detector="none", **QUICK)
    shutil.rmtree("aligner")
    photo = FEW_PEOPLE.sources[0]
    np.testing.assert_allclose(hornbook.load(run.path).predict(photo), run.predict(photo), atol=1e-4)


def test_a_resumed_run_aligns_with_its_own_aligner_when_the_cache_is_gone(aligner, people, monkeypatch):
    options = {"aligner": aligner.path, "detector": "none", "schedule": "constant", "width": 4, **QUICK}
    whole, half = (hornbook.train("face", "people", steps=steps, **options) for steps in (2, 1))
    monkeypatch.setenv("HORNBOOK_CACHE", "empty")
    resumed = hornbook.resume(half.path, steps=2, quiet=True)
    np.testing.assert_equal(resumed.task.weights(), whole.task.weights())


def test_any_detectors_run_can_find_the_faces(run, people):
    detector = hornbook.train("yolov2", steps=1, size="tiny", width=4, confidence=0, most_boxes=2, quiet=True)
    hornbook.Faces(run).enrol("a", people[0])
    rows = hornbook.Faces(run, detector=detector).identify(people[1] / "0.png")
    boxes = [found["box"] for found in detector.predict(people[1] / "0.png")]
    np.testing.assert_allclose(sorted((row["box"] for row in rows), key=sum), sorted(boxes, key=sum), atol=0.1)
    assert len(rows) == 2
    with pytest.raises(hornbook.HornbookError, match="not a detector"):
        hornbook.Faces(run, detector=run)
