"""A held-out score is earned: on labels of pure noise it is near chance, whatever relatives the items have."""

import string
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageEnhance, ImageOps
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

import hornbook
from hornbook import HornbookError
from hornbook.data.images.pictures import Pictures
from hornbook.data.language.corpus import Corpus
from hornbook.tasks.common.splitting import SplitSettings
from hornbook.tasks.images.splitting import PictureSplitter
from hornbook.tasks.language.splitting import CorpusSplitter

pytestmark = pytest.mark.usefixtures("blank_plots")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def notes(run):
    return " ".join(run.record.notes)


def relatives(rng, entities=150, each=4, noise=0.0):
    """Rows that come in families, with a label of pure noise for each family."""
    family = rng.permutation(np.repeat(np.arange(entities), each))
    x = rng.normal(size=(entities, 5))[family] + noise * rng.normal(size=(len(family), 5))
    table = pl.DataFrame(x, list("abcde")).with_columns(label=pl.Series(rng.choice(["yes", "no"], entities)[family]))
    return table, family


def hourly(rng, hours=600):
    times = np.datetime64("2024-01-01T00", "s") + 3600 * np.arange(hours)
    return pl.DataFrame({"when": times.astype(str), "x": rng.normal(size=hours), "y": rng.normal(size=hours).cumsum()})


@pytest.mark.parametrize("noise", [0, 0.001, 0.03])
def test_copied_rows_stay_together_whatever_their_numbers(rng, noise):
    table = relatives(rng, noise=noise)[0].with_row_index("S.No")
    run = hornbook.train("knn", table, k=1, quiet=True)
    assert run.metrics["accuracy"] < 0.7
    assert "copies" in notes(run)
    assert hornbook.train("knn", table, k=1, split="random", quiet=True).metrics["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("name", "asked"), [("patient_id", None), ("患者", None), ("UserID", None), ("litter", "litter")]
)
def test_the_rows_of_one_entity_stay_together(rng, name, asked):
    table, family = relatives(rng, noise=0.25)
    table = table.with_columns(pl.Series(name, [f"P{number}" for number in family]))
    run = hornbook.train("knn", table, k=1, group=asked, quiet=True)
    train, val = (set(part.text(name)) for part in run.parts)
    assert not train & val
    assert f"each {name} stay together" in notes(run)
    assert not any(name in feature for feature in run.task.encoder.feature_names)
    assert hornbook.compare(table, "knn", k=1, group=asked, quiet=True).trials[0].metrics["accuracy"] < 0.65
    searched = hornbook.train("knn", table, k=[1, 3], group=asked, quiet=True).record.search
    assert max(np.mean([fold["accuracy"] for fold in trial["scores"]]) for trial in searched) < 0.65


def test_a_setting_that_an_estimator_chooses_is_not_fooled_by_copies(rng):
    x = np.repeat(rng.normal(size=(60, 40)), 5, axis=0)
    data = (x, x[:, 0] + np.repeat(3 * rng.normal(size=60), 5))
    assert hornbook.train("knn", data, quiet=True).model.n_neighbors_ > 5
    assert hornbook.train("knn", data, split="random", quiet=True).model.n_neighbors_ == 1
    ridge = hornbook.train("ridge", data, quiet=True).model
    assert ridge.alpha_ > 30
    reference = GridSearchCV(Ridge(), {"alpha": ridge.alphas_}, cv=ridge.cv, scoring="neg_mean_squared_error")
    fitted = ridge.fit(data[0][:240], data[1][:240])
    assert fitted.mse_path_ == pytest.approx(
        -reference.fit(data[0][:240], data[1][:240]).cv_results_["mean_test_score"]
    )


@pytest.mark.parametrize("order", ["oldest first", "newest first", "shuffled"])
def test_a_table_that_runs_in_time_is_split_by_time(rng, order):
    table = hourly(rng)
    table = {"oldest first": table, "newest first": table.reverse(), "shuffled": table[rng.permutation(600)]}[order]
    run = hornbook.train("knn", table, quiet=True)
    assert run.parts[0].text("when").max() < run.parts[1].text("when").min()
    assert len(run.parts[1]) == 120
    assert "by time" in notes(run)
    assert hornbook.compare(table, "knn", quiet=True).trials[0].metrics["r2"] < 0
    assert hornbook.train("knn", table, split="random", quiet=True).metrics["r2"] > 0.5


def test_a_calendar_in_several_columns_is_a_time(rng):
    table = hourly(rng, 120).select("x", "y", year=2010 + pl.int_range(120) // 12, month=1 + pl.int_range(120) % 12)
    assert set(hornbook.train("ridge", table, quiet=True).parts[1].text("year")) == {"2018", "2019"}


def test_a_date_of_birth_and_rows_that_are_equal_by_chance_split_at_random(rng):
    born = np.sort(np.datetime64("1950-01-01") + rng.integers(20_000, size=300)).astype(str)
    a, b = rng.integers(2, size=(2, 300))
    for table in ({"date_of_birth": born, "a": a, "b": b, "label": a ^ b}, {"a": a, "b": b, "label": a ^ b}):
        run = hornbook.train("knn", table, quiet=True)
        assert "at random." in notes(run)
        assert run.metrics["accuracy"] == 1


@pytest.mark.parametrize("columns", [3, 4, 8, 30])
def test_independent_rows_are_not_taken_for_copies(rng, columns):
    data = (rng.exponential(size=(1500, columns)), rng.normal(size=1500))
    assert "at random." in notes(hornbook.train("ridge", data, quiet=True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": "group"}, "with --group"),
        ({"split": "random", "group": "x"}, "no column"),
        ({"split": "time", "group": "x"}, "either by group or by time"),
        ({"group": "nobody"}, "Unknown column"),
    ],
)
def test_a_split_that_cannot_be_made_is_refused(rng, settings, message):
    with pytest.raises(HornbookError, match=message):
        hornbook.train("ridge", hourly(rng), **settings)


def test_validation_rows_that_training_has_are_counted_and_not_scored(rng, cli):
    table = relatives(rng, each=1)[0]
    table[:100].write_csv("train.csv")
    table[70:].write_csv("val.csv")
    table[100:].write_csv("new.csv")
    trained = cli("train", "knn", "train.csv", "--val=val.csv", "--set=k=1", "--out=run", "--json")
    assert "30 of the 80 rows" in trained.err
    fresh = cli("evaluate", "run", "new.csv", "--json")
    assert trained.json["metrics"] == fresh.json["metrics"] == cli("evaluate", "run", "--json").json["metrics"]
    assert "trained on" not in fresh.err
    assert "trained on 30 of the 80 rows" in cli("evaluate", "run", "val.csv").err
    assert "This is the data that the run was trained on" in cli("evaluate", "run", "train.csv").err
    assert "validation data is not used" in cli("train", "knn", "train.csv", "--val=train.csv").err


def test_evaluate_knows_the_training_data_after_it_has_moved(rng, capsys):
    relatives(rng, each=1)[0].write_csv("rows.csv")
    path = hornbook.train("knn", "rows.csv", quiet=True).path
    hornbook.evaluate(path, Path("rows.csv").rename("moved.csv"))
    assert "This is the data that the run was trained on" in capsys.readouterr().err


def sentences(rng, count, length=12):
    words = ["".join(rng.choice(list(string.ascii_lowercase), 5)) for _ in range(3000)]
    return [" ".join(rng.choice(words, length)) for _ in range(count)]


@pytest.mark.parametrize("copy", [str, lambda text: f"{text.upper()}!", lambda text: f"RT {text[6:]} lol"])
def test_copied_texts_stay_together(rng, copy):
    texts, labels = sentences(rng, 200), rng.choice(["good", "bad"], 200).tolist()
    data = {"text": texts + list(map(copy, texts)), "label": labels * 2}
    assert hornbook.compare(data, "bow", quiet=True).trials[0].metrics["accuracy"] < 0.62
    assert hornbook.train("bow", data, split="random", quiet=True).metrics["accuracy"] > 0.8


def test_the_texts_of_one_author_stay_together(rng):
    authors = np.arange(400) % 80
    texts = [f"{text} signed{author}" for text, author in zip(sentences(rng, 400, 4), authors, strict=True)]
    data = {"text": texts, "user_id": authors, "label": rng.choice(["good", "bad"], 80)[authors]}
    assert hornbook.compare(data, "bow", quiet=True).trials[0].metrics["accuracy"] < 0.65


def test_a_passage_of_the_held_out_text_is_not_trained_on(rng):
    lines = sentences(rng, 300)
    book = Corpus.of(["\n".join(lines), "\n".join(["A second copy", *lines])])
    train, val = (set("".join(part.chunks()).split("\n")) for part in CorpusSplitter(SplitSettings(), 0).hold_out(book))
    assert len(train & val) <= 2  # the empty string, and perhaps the line in which the cut fell
    assert train | val >= set(lines)


def test_validation_text_that_training_has_is_not_scored(rng):
    lines = sentences(rng, 300)
    run = hornbook.train("ngram", lines[:200], val=lines[150:], quiet=True)
    assert run.metrics == hornbook.train("ngram", lines[:200], val=lines[200:], quiet=True).metrics


def photos(rng, count):
    coarse = rng.integers(40, 200, size=(count, 5, 5, 3), dtype=np.uint8)
    return [Image.fromarray(pixels).resize((48, 48), Image.Resampling.BICUBIC) for pixels in coarse]


COPIES = {
    "equal": lambda photo: photo,
    "smaller": lambda photo: photo.resize((30, 30)),
    "brighter": lambda photo: ImageEnhance.Brightness(photo).enhance(1.2),
    "mirrored": ImageOps.mirror,
    "trimmed": lambda photo: photo.crop((1, 1, 47, 48)),
}


@pytest.mark.parametrize("copy", COPIES)
def test_copied_pictures_stay_together(rng, copy):
    for number, photo in enumerate(photos(rng, 40)):
        (folder := Path("photos", "ab"[number % 2])).mkdir(parents=True, exist_ok=True)
        photo.save(folder / f"{number}-original.png")
        COPIES[copy](photo).save(folder / f"{number}-copy.jpg")
    run = hornbook.train("knn", "photos", k=1, quiet=True)
    train, val = ({part.where(row).split("-")[0] for row in range(len(part))} for part in run.parts)
    assert len(val) == 8
    assert not train & val


def test_the_augmented_versions_of_a_photo_stay_together(rng):
    names = [f"photo{number // 3}_jpg.rf.{number:032x}.jpg" for number in range(60)]
    parts = PictureSplitter(SplitSettings(), 0).hold_out(Pictures("", photos(rng, 60), [""] * 60, names))
    train, val = ({name.split(".")[0] for name in part.names} for part in parts)
    assert (len(train), len(val)) == (16, 4)


def test_the_pictures_of_one_patient_stay_together(rng):
    Path("scans").mkdir()
    for number, photo in enumerate(photos(rng, 40)):
        photo.save(f"scans/{number}.png")
    rows = [f"{number}.png,{'ab'[number // 4 % 2]},{number // 4}\n" for number in range(40)]
    Path("scans/list.csv").write_text("file,label,patient_id\n" + "".join(rows))
    for model, options in (("knn", {}), ("resnet", {"steps": 1, "size": "tiny"})):
        assert "each patient_id stay together" in notes(hornbook.train(model, "scans", quiet=True, **options))


@pytest.mark.parametrize(
    ("model", "task"),
    [
        *((model, None) for model in ("resnet", "yolov2", "fcn", "cpm", "face-align", "captioner", "cyclegan")),
        *(("lstm", task) for task in ("language-model", "classify", "tag")),
        *(("seq2seq", task) for task in ("translate", "chat")),
        *((model, None) for model in ("alphago", "skipgram", "kmeans")),
    ],
)
def test_every_kind_of_data_is_known_to_repeat_itself_and_not_what_is_held_out(model, task):
    from hornbook.verbs.choosing import Choice
    from hornbook.verbs.trials import Candidate

    reader = Candidate(Choice.of(model, task), {}, {}).new_task().reader
    train, val = reader.read_split(None, None, None)
    assert reader.splitter.overlap(train, train).rest is None
    assert reader.splitter.overlap(train, val) is None


def test_the_default_mlp_does_not_overfit_a_few_thousand_noisy_rows(rng):
    x = rng.normal(size=(2500, 30))
    data = (x, (x[:, :3].sum(1) + 2 * rng.normal(size=2500) > 0).astype(int))
    scores = {model: hornbook.train(model, data, quiet=True) for model in ("logistic", "mlp")}
    assert scores["mlp"].metrics["auc"] > scores["logistic"].metrics["auc"] - 0.03
    assert "did best on a tenth of the training set" in scores["mlp"].report.read_text("utf-8")


def test_the_validation_part_plays_no_part_in_choosing_the_weights(rng):
    train, one, other = ((rng.normal(size=(300, 4)), rng.integers(2, size=300)) for _ in range(3))
    weights = [hornbook.train("mlp", train, val=val, steps=60, quiet=True).task.weights() for val in (one, other)]
    np.testing.assert_equal(*weights)


def test_the_l1_penalty_counts_once(rng):
    data = (rng.normal(size=(40, 3)), rng.normal(size=40))
    options = {"layers": 0, "optimizer": "gd", "lr": 0.1, "schedule": "constant", "clip": 0, "steps": 1, "quiet": True}
    plain, penalised = (next(hornbook.train("mlp", data, l1=l1, **options).model.parameters()) for l1 in (0, 0.5))
    assert (plain - penalised).abs().detach().numpy() == pytest.approx(0.1 * 0.5, abs=1e-6)
