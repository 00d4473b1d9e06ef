"""The races of the generative models. Usage: python benchmarks/generative.py [RACE...] [--fresh]

HORNBOOK_BENCHMARK_SEEDS lists the seeds (0,1,2).
Each run keeps its report, with its sample sheets, under .results/runs.
"""

import os
import time
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import race
from race import DATA, RESULTS, main, peer
from sklearn.neighbors import KNeighborsClassifier

import hornbook
from hornbook.data.images.captioned_shapes import COLOURS, SHAPES, sample_captioned
from hornbook.data.images.reader import read_pictures
from hornbook.engine.hardware import Hardware
from hornbook.tasks.generative.judge import Judge
from hornbook.tasks.generative.metrics import rmse, sample_metrics
from hornbook.verbs.latent import latent

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
HORSES = DATA / "vision" / "horse2zebra"
SEEDS = [int(seed) for seed in os.environ.get("HORNBOOK_BENCHMARK_SEEDS", "0,1,2").split(",")]
SAMPLES = 5000
UNSEEN = [("red", "circle"), ("green", "square"), ("blue", "triangle")]


def train(model, *data, seconds, seed):
    """The run, and the seconds that the whole command took."""
    result = race.train(model, *data, "--time", seconds, "--seed", seed)
    return hornbook.load(result.output["run"]), result.seconds


def counted(model, data, steps, seed, **options):
    """A run of so many steps, and the seconds of processor time that it took."""
    began, out = time.process_time(), RESULTS / "runs" / model
    run = hornbook.train(model, data, steps=steps, seed=seed, out=out, checks=3, quiet=True, **options)
    return run, time.process_time() - began


def classifier(name, data, **options):
    """A classifier that has no part in any generative run. It is trained once."""
    if (RESULTS / name).exists():
        return hornbook.load(RESULTS / name)
    return hornbook.train("resnet", data, size="tiny", out=RESULTS / name, quiet=True, **options)


@cache
def fashion_judge():
    """The judge, and its features of as many test pictures as there are samples."""
    judge = Judge.named(str(classifier("fashion-classifier", FASHION, epochs=1).path), 28, Hardware.choose())
    return judge, judge.features(read_pictures(FASHION, "val").sources[:SAMPLES])


def judged(pixels):
    judge, real = fashion_judge()
    counts = Counter(judge.classify(features := judge.features(pixels)))
    return sample_metrics(real, features) | {"rarest class": min(counts[name] for name in judge.classes) / len(pixels)}


def samples(run, count=SAMPLES, **condition):
    space = latent(run)
    return space.decode(space.random(count, seed=1), **condition)


def dcgan():
    """Fashion-MNIST: a plain DCGAN for five minutes, and ours in a fifth of that"""
    real = read_pictures(FASHION).sources[:SAMPLES]
    for name, pixels in (
        ("training pictures", real),
        ("noise", np.random.default_rng(0).integers(256, size=real.shape)),
    ):
        yield {"tool": name, "seed": "", "s": "", **judged(pixels.astype(np.uint8))}
    for name, switches in (("plain", []), ("fast", ["fast"])):
        result = peer("torch_dcgan.py", FASHION, 300, 0, RESULTS / "samples" / name, *switches)
        best = min((judged(np.load(file)) for file in result.output["samples"]), key=lambda s: s["frechet_distance"])
        yield {"tool": f"torch, {name}", "seed": 0, "s": result.output["training"], **best}
    for seed in SEEDS:
        run, seconds = train("dcgan", FASHION, seconds=60, seed=seed)
        yield {"tool": "hornbook", "seed": seed, "s": seconds, **judged(samples(run))}


def gan():
    """Fashion-MNIST: the dense GAN after 2,000 steps, with and without the minibatch standard deviation"""
    for seed in SEEDS:
        for minibatch_std in (False, True):
            run, seconds = counted("gan", FASHION, 2000, seed, size="tiny", minibatch_std=minibatch_std)
            yield {"minibatch_std": minibatch_std, "seed": seed, "s": seconds, **judged(samples(run))}


def cgan():
    """Fashion-MNIST: how often an independent classifier sees the class that was asked for, after two minutes"""
    judge, _ = fashion_judge()
    for seed in SEEDS:
        run, seconds = train("cgan", FASHION, seconds=120, seed=seed)
        drawn = {name: samples(run, SAMPLES // 10, label=name) for name in judge.classes}
        agreed = [judge.classify(judge.features(pixels)).count(name) / len(pixels) for name, pixels in drawn.items()]
        row = {"seed": seed, "s": seconds, "agreement": float(np.mean(agreed)), "worst class": min(agreed)}
        yield row | judged(np.concatenate(list(drawn.values())))


def codes():
    """Fashion-MNIST: the nearest neighbour among the codes of 10,000 training pictures, on 5,000 test pictures"""
    known, test = read_pictures(FASHION).subset(range(10_000)), read_pictures(FASHION, "val").subset(range(SAMPLES))

    def row(name, encode, seed="", seconds="", metrics=None):
        neighbours = KNeighborsClassifier(1).fit(encode(known.sources), known.labels)
        own = {metric: metrics[metric] if metrics else "" for metric in ("rmse", "frechet_distance")}
        accuracy = neighbours.score(encode(test.sources), test.labels)
        return {"codes": name, "seed": seed, "s": seconds, "accuracy": accuracy, **own}

    yield row("pixels", lambda pixels: pixels.reshape(len(pixels), -1).astype(np.float32))
    for seed in SEEDS:
        for model, steps in (("vae", 1000), ("vae-gan", 800), ("bigan", 1200)):
            run, seconds = counted(model, FASHION, steps, seed, size="tiny")
            yield row(model, run.task.encode, seed, seconds, run.metrics)
        gan, first = counted("dcgan", FASHION, 1200, seed, size="tiny", code=32)
        run, then = counted("bigan", FASHION, 800, seed, weights=gan, encoder="regressor")
        yield row("an encoder fitted to a finished dcgan", run.task.encode, seed, first + then, run.metrics)
        run.task.build()
        yield row("an untrained encoder", run.task.encode, seed)


def cogan():
    """digits and their inverses: the mean gap between A and the inverse of B, in pairs and out of them"""
    for seed in SEEDS:
        run, seconds = counted("cogan", None, 1000, seed, size="small")
        a, b = np.split(samples(run, 1000) / 255, 2, axis=2)
        gaps = {"pairs": np.abs(a - (1 - b)).mean(), "shuffled": np.abs(a - (1 - np.roll(b, 1, 0))).mean()}
        yield {"seed": seed, "s": seconds, **gaps, **run.metrics}


def text_gan():
    """generated shapes, three of whose twelve kinds are never shown: what an independent classifier sees in samples"""
    data, more = sample_captioned(), sample_captioned(4800)
    reader = classifier("shapes-classifier", (more.pictures.sources, [c[1] for c in more.captions]), epochs=4, stride=2)
    unseen = [f"a {colour} {shape}" for colour, shape in UNSEEN]
    shown = [pair for pair in zip(data.pictures.sources, data.captions, strict=True) if pair[1][1] not in unseen]
    for seed in SEEDS:
        run, seconds = counted("text-gan", shown, 1500, seed, size="tiny")
        every = [f"a {colour} {shape}" for colour in COLOURS for shape in SHAPES]
        for name, prompts in (("seen", [prompt for prompt in every if prompt not in unseen]), ("unseen", unseen)):
            seen = [
                (prompt, verdict) for prompt in prompts for verdict in reader.predict(samples(run, 200, prompt=prompt))
            ]
            right = np.array([np.equal(prompt.split()[1:], verdict.split()[1:]) for prompt, verdict in seen])
            scores = dict(zip(("colour", "shape"), right.mean(0).tolist(), strict=True)) | {"both": right.all(1).mean()}
            yield {"seed": seed, "s": seconds, "captions": name, **scores}


def cyclegan():
    """horse2zebra at 64 pixels, aided by ResNet-18: the 50 test pictures of each, before ImageNet's ResNet-50"""
    judge = Judge.named("timm/resnet50.a1_in1k", 128, Hardware.choose())
    for seed in SEEDS:
        run, seconds = counted("cyclegan", HORSES, 1500, seed, size="tiny", weights="timm/resnet18.a1_in1k")
        encoder = run.task.encoder
        horses, zebras = (each.decoded(encoder.frame).pixels for each in encoder.domains(run.read(HORSES)))
        turned, plain = run.task.translate(horses, "B"), run.task.translate(zebras, "A")
        sets = {"horses": horses, "horses, translated": turned, "zebras": zebras, "zebras, translated": plain}
        backs = {
            "horses, translated": (horses, run.task.translate(turned, "A")),
            "zebras, translated": (zebras, run.task.translate(plain, "B")),
        }
        real = judge.features(zebras)
        for name, pixels in sets.items():
            features = judge.features(pixels)
            yield {
                "seed": seed,
                "s": seconds,
                "pictures": name,
                "called zebra": judge.classify(features).count("zebra") / len(pixels),
                "distance from zebras": sample_metrics(real, features)["frechet_distance"],
                "rmse, translated back": rmse(*backs[name]) if name in backs else "",
            }


if __name__ == "__main__":
    main(dcgan, gan, cgan, codes, cogan, text_gan, cyclegan)
