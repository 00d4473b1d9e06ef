import copy
import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

import hornbook
from hornbook.data.images.captioned_shapes import sample_captioned
from hornbook.data.images.published import read_digits
from hornbook.engine.budget import Budget
from hornbook.engine.hardware import Hardware
from hornbook.engine.optimizers import make_optimizers
from hornbook.engine.updates import Adam
from hornbook.errors import HornbookError
from hornbook.models.generative.dcgan import DCGAN
from hornbook.tasks.common.cost import Scale
from hornbook.tasks.generative import recipe
from hornbook.tasks.generative.judge import Judge
from hornbook.tasks.generative.learner import AveragedDescent
from hornbook.tasks.generative.settings import GenerativeFacts
from hornbook.verbs.latent import latent

QUICK = {"size": "tiny", "checks": 1, "quiet": True}


def train_unreported(*arguments, **options):
    """Train without drawing the report's curves, which would be most of the cost of a short run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hornbook.verbs.report.report", lambda *_: "")
        return hornbook.train(*arguments, **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Trains each model once, on its built-in sample."""
    runs = {}
    learnt = {
        "cgan": {"steps": 180, "lr": 0.015, "matching": 1, "width": 12},
        "vae": {"steps": 100},
        "cogan": {"steps": 250},
    }

    def run(model):
        if model not in runs:
            options = QUICK | learnt.get(model, {"steps": 2})
            train = hornbook.train if model == "cgan" else train_unreported
            runs[model] = train(model, out=tmp_path_factory.mktemp(model), **options)
        return runs[model]

    return run


def photos(folder, count=6, size=(21, 17)):
    rng = np.random.default_rng(count)
    Path(folder).mkdir(parents=True)
    for number in range(count):
        Image.fromarray(rng.integers(256, size=(*size, 3), dtype=np.uint8)).save(f"{folder}/{number}.png")
    return folder


def test_one_step_updates_both_players(trained):
    task = hornbook.load(trained("dcgan").path).task
    before = [copy.deepcopy(network) for network in (task.model.generator, task.model.discriminator)]
    losses = task.learner(*trained("dcgan").parts).step(0, 0.5)
    assert list(losses) == ["generator_loss", "discriminator_loss"]
    for old, new in zip(before, (task.model.generator, task.model.discriminator), strict=True):
        assert not torch.equal(next(old.parameters()), next(new.parameters()))


def test_dcgan_at_the_papers_size_has_the_papers_optimizer():
    settings = recipe.DCGAN.settings(size="paper", channels=3)
    recipe.DCGAN.tune(settings, Scale(GenerativeFacts(images=1000, image_size=64), Budget(), 1.0, pretrained=False))
    (adam,) = make_optimizers(torch.nn.Linear(2, 2), settings, Hardware.choose("cpu"))
    assert (type(adam), adam.decoupled, adam.param_groups[0]["lr"], adam.betas[0]) == (Adam, False, 0.0002, 0.5)


def test_cgan_draws_the_digit_asked_for_as_an_independent_classifier_sees_it(trained, cli):
    pixels, labels = read_digits()
    reader = KNeighborsClassifier().fit(pixels.reshape(-1, 64), labels)
    for digit in (0, 4):
        files = cli("generate", trained("cgan").path, "--label", digit, "-n", 20, "--seed", 0, "--json").json["files"]
        assert np.mean(reader.predict([np.asarray(Image.open(file)).ravel() for file in files]) == digit) > 0.7
    assert len(list(Path("samples").iterdir())) == 40  # the second command overwrote nothing
    assert trained("cgan").metrics["accuracy"] > 0.6


def test_cogan_draws_matching_pairs_from_unpaired_digits(trained):
    files = trained("cogan").generate(n=40, seed=0, out="pairs")
    assert [file.name for file in files[:3]] == ["0001-A.png", "0001-B.png", "0002-A.png"]
    a, b = (np.array([np.asarray(Image.open(file)) / 255 for file in files[first::2]]) for first in (0, 1))
    assert np.abs(a - (1 - b)).mean() < 0.7 * np.abs(a - (1 - np.roll(b, 1, 0))).mean()


def test_text_gan_draws_the_colour_asked_for_in_chinese_too(cli):
    data, names = sample_captioned(240, 8), {"red": "红色", "green": "绿色", "blue": "蓝色", "yellow": "黄色"}
    captions = [f"一个{names[texts[1].split()[1]]}的图形。" for texts in data.captions]
    learning = {"steps": 60, "lr": 0.01, "width": 8, "batch_size": 16}
    run = train_unreported("text-gan", (data.pictures.sources, captions), **learning, **QUICK)
    space = latent(run.path)
    for channel, colour in enumerate(("红色", "绿色", "蓝色")):
        pictures = space.decode(space.random(20, seed=0), prompt=f"一个{colour}的图形")
        assert np.mean(pictures.mean((1, 2)).argmax(1) == channel) > 0.7
    assert "in: zebra" in cli("generate", run.path, "--prompt", "Zebra! 红色").err
    assert "--prompt" in cli("generate", run.path).error


def test_a_vaes_codes_reconstruct_interpolate_and_add(trained):
    pixels, labels = read_digits()
    pixels, labels, space = pixels[:300, :, :, None], np.array(labels[:300]), latent(trained("vae"))
    codes = space.encode(pixels)
    assert np.abs(space.decode(codes) - pixels.astype(float)).mean() < 0.7 * np.abs(pixels - pixels.mean(0)).mean()
    assert trained("vae").metrics["code_accuracy"] > 0.7

    walk = space.interpolate(space.encode(pixels[0]), codes[1], steps=3)
    np.testing.assert_allclose(walk, [codes[0], (codes[0] + codes[1]) / 2, codes[1]], atol=1e-4)
    ones = space.decode(codes[labels == 0] + space.direction(pixels[labels == 1], pixels[labels == 0]))
    assert np.mean(KNeighborsClassifier().fit(pixels.reshape(-1, 64), labels).predict(ones.reshape(-1, 64)) == 1) > 0.7
    with pytest.raises(HornbookError, match="has 16 numbers"):
        space.decode([1.0, 2.0])
    with pytest.raises(HornbookError, match="finite"):
        space.decode(codes[0] * np.nan)
    with pytest.raises(HornbookError, match="steps must be at least 1"):
        space.interpolate(codes[0], codes[1], steps=-1)


@pytest.mark.parametrize(("model", "endings"), [("vae", ["reconstruction"]), ("cyclegan", ["B", "A"])])
def test_predict_writes_pictures_beside_its_inputs_and_over_none(trained, cli, model, endings):
    folder = photos("new", 2)
    Path("out").mkdir()
    Path("out", taken := f"0-{endings[0]}.png").write_text("mine")
    assert cli("predict", trained(model).path, folder, "--out", "out", "--json").json["count"] == 2
    assert Path("out", taken).read_text() == "mine"
    with Path("out/predictions.csv").open() as file:
        named = [
            cell for row in csv.DictReader(file) for name, cell in row.items() if name != "input" and ".png" in cell
        ]
    assert [Image.open(Path("out", name)).size for name in named] == [(8, 8)] * 2 * len(endings)
    assert "--out FOLDER" in cli("predict", trained(model).path, folder).out


@pytest.mark.parametrize(
    ("model", "words", "message"),
    [
        ("cgan", ["generate", "--label", "ten"], "Unknown label 'ten'"),
        ("cgan", ["generate", "--prompt", "a nine"], "takes no --prompt"),
        ("vae", ["generate", "--label", "1"], "takes no --label"),
        ("vae", ["generate", "--out", "one.png"], "name a folder"),
        ("vae", ["generate", "-n", "1000000"], "at most 100,000"),
        ("cyclegan", ["generate"], "does not generate"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(trained, cli, model, words, message):
    assert message in cli(words[0], trained(model).path, *words[1:]).error


@pytest.mark.parametrize("model", ["dcgan", "cyclegan"])
def test_a_stopped_run_resumes_to_the_same_weights_and_snapshots(model, monkeypatch):
    options = QUICK | {"steps": 5, "width": 4, "shift": 0.2, "erase": 0.4, "mirror": True}
    step = AveragedDescent.step
    whole = train_unreported(model, **options)

    def stop(learner, number, progress):
        if number == 3:
            raise KeyboardInterrupt
        return step(learner, number, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AveragedDescent, "step", stop)
        hornbook.train(model, out="stopped", **options)
    resumed = hornbook.resume("stopped", quiet=True)
    np.testing.assert_equal(resumed.task.weights(), whole.task.weights())
    assert resumed.metrics == whole.metrics
    assert all(f"step {steps}<" in resumed.report.read_text("utf-8") for steps in (1, 2, 4))


def test_a_plain_folder_of_odd_photos_trains_and_the_run_stands_alone(cli):
    Path(photos("photos"), "broken.jpg").write_text("x")
    run = hornbook.train("gan", "photos", steps=2, batch_size=1, **QUICK)
    report = run.report.read_text("utf-8")
    assert all(words in report for words in ("broken.jpg", "which way each is turned", "not FID", "training pictures"))
    shutil.rmtree("photos")
    assert Image.open(cli("generate", run.path, "--json").json["files"][0]).size == (17, 17)
    assert set(hornbook.evaluate(run.path, photos("others", 1))) == {
        "frechet_distance",
        "precision",
        "recall",
        "variety",
    }


def test_an_array_with_its_channels_reversed_gets_its_report():
    pixels = np.random.default_rng(0).integers(256, size=(6, 8, 8, 3), dtype=np.uint8)[..., ::-1]
    assert hornbook.train("dcgan", pixels, val=pixels, steps=1, **QUICK).report.exists()


def test_inputs_of_one_name_get_a_picture_each(trained):
    for name in ("a/0", "b/0", "c/0-B", "d/X", "e/x"):
        Path(photos(Path(name).parent, 1), "0.png").rename(f"{name}.png")
    trained("cyclegan").predict(list("abcde"), out="out")
    assert {file.stem for file in Path("out").glob("*-B*")} == {"0-B", "0-B-2", "0-B-B", "0-B-A", "X-B", "x-B-2"}


def test_what_lies_beside_two_domains_is_listed():
    for name in ("trainA", "trainB", "valA", "testA", "testB"):
        photos(f"set/{name}", 2)
    notes = train_unreported("cyclegan", "set", steps=1, **QUICK).record.notes
    assert "Skipped 3 (not the training or the validation set): testA, testB, valA." in notes


def test_a_collapse_is_reported_and_a_healthy_run_is_not(trained):
    class Stuck(DCGAN):
        def forward(self, codes):
            return super().forward(codes * 0.01 + torch.ones_like(codes))

    assert "generator has collapsed" in hornbook.train(Stuck, steps=2, **QUICK).report.read_text("utf-8")
    assert "collapsed" not in trained("cgan").report.read_text("utf-8")


def test_models_of_any_resolution_meet_the_same_judge(trained):
    larger = train_unreported("dcgan", steps=1, image_size=16, **QUICK)
    assert larger.record.baseline == trained("vae").record.baseline


def test_a_named_judge_travels_with_the_run(trained):
    classifier = train_unreported("resnet", steps=2, **QUICK)
    run = hornbook.train("vae", steps=1, judge=classifier.path, **QUICK)
    shutil.rmtree(classifier.path)
    assert hornbook.evaluate(run.path) == pytest.approx(run.metrics)
    assert str(classifier.path) in run.report.read_text("utf-8")
    with pytest.raises(HornbookError, match="judge must be a run of resnet"):
        hornbook.train("vae", steps=1, judge=trained("vae").path, out="refused", **QUICK)
    assert not Path("refused").exists()


@pytest.mark.parametrize("shape", [{"shortcuts": False}, {"skip_to_head": True}])
def test_a_named_judge_is_the_very_network_of_its_run(shape):
    pictures = np.random.default_rng(0).integers(256, size=(12, 16, 16, 3), dtype=np.uint8)
    shape = shape | {"width": 4, "stages": 2, "stride": 2, "depth": 18}
    run = train_unreported("resnet", (pictures, ["a", "b"] * 6), steps=1, **shape, **QUICK)
    judge = Judge.named(str(run.path), 16, Hardware.choose("cpu"))
    images = torch.randn(3, 3, 16, 16, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(judge.network(images), run.model.eval()(images), rtol=1e-4, atol=1e-4)


def test_an_encoder_is_fitted_to_a_finished_gan_which_stays_as_it_is(trained):
    options = {"encoder": "regressor", "steps": 3, "checks": 1, "quiet": True}
    run = train_unreported("bigan", weights=trained("dcgan"), **options)
    torch.testing.assert_close(run.model.generator.state_dict(), trained("dcgan").model.generator.state_dict())
    with pytest.raises(HornbookError, match="finished GAN"):
        hornbook.train("bigan", **options)
    with pytest.raises(HornbookError, match="cannot start from"):
        hornbook.train("cgan", weights=trained("dcgan"))


def test_gan_learns_a_table_in_its_own_units(cli):
    heights = np.random.default_rng(0).normal(1700, 80, 500)
    Path("people.csv").write_text("name,height\n" + "".join(f"p{n},{h:.1f}\n" for n, h in enumerate(heights)))
    run = hornbook.train("gan", "people.csv", steps=200, batch_size=64, **QUICK)
    caption = re.search(r"is on average ([\d.]+) from .* is ([\d.]+) from it", run.report.read_text("utf-8"))
    assert float(caption[1]) < min(float(caption[2]), 0.1)  # the new discriminator is the one that nears the optimum
    header, *rows = cli("generate", run.path, "-n", 500, "--seed", 0).out.split()
    drawn = np.array(rows, float)
    assert (header, drawn.mean(), drawn.std()) == ("height", pytest.approx(1700, abs=40), pytest.approx(80, abs=40))


def test_cyclegans_discriminators_use_a_resnet_which_stays_frozen_and_in_the_run():
    pictures = np.random.default_rng(0).integers(256, size=(12, 16, 16, 3), dtype=np.uint8)
    resnet = hornbook.train("resnet", (pictures, ["a", "b"] * 6), steps=2, width=8, out="resnet", **QUICK)
    first = hornbook.train("cyclegan", weights="resnet", steps=2, width=4, out="first", **QUICK)
    shutil.rmtree("resnet")
    hornbook.resume("first", steps=3, quiet=True)
    second = hornbook.train("cyclegan", weights="first", steps=1, **QUICK)

    theirs = resnet.model.stages.state_dict()
    for name, weight in second.model.backbone.stages.state_dict().items():
        torch.testing.assert_close(weight, theirs[name])
    before, after = (run.model.discriminator_a.of_features[0][0].weight for run in (first, second))
    assert not torch.equal(before, after)
    assert first.settings["cycle"] == second.settings["cycle"] == 2


@pytest.mark.parametrize(
    ("given", "has_backbone", "expected"),
    [({}, False, (4, 1)), ({}, True, (2, 0.2)), ({"cycle": 7.0}, True, (7, 0.2)), ({"size": "paper"}, True, (10, 5))],
)
def test_a_backbone_lightens_only_those_of_cyclegans_losses_that_are_left_open(given, has_backbone, expected):
    settings = recipe.CYCLEGAN.settings(channels=3, **given)
    facts = GenerativeFacts(images=1000, image_size=64, has_backbone=has_backbone)
    recipe.CYCLEGAN.tune(settings, Scale(facts, Budget(), 1.0, pretrained=has_backbone))
    assert (settings.cycle, settings.identity) == expected
