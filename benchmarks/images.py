"""The races of the image classifiers. Usage: python benchmarks/images.py [RACE...] [--fresh]

Every run starts with an empty cache of decoded pictures, and with the hub's weights already on the disk.
"""

import os
import random
import shutil
import tempfile
import time
from pathlib import Path

import race
from PIL import Image
from race import DATA, RESULTS, hornbook, main, peer

FLOWERS = DATA / "vision" / "flowers"
FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist
RESNET_18, RESNET_50 = "timm/resnet18.a1_in1k", "timm/resnet50.a1_in1k"


def scratch():
    RESULTS.mkdir(exist_ok=True)
    return tempfile.TemporaryDirectory(dir=RESULTS)


def train(*arguments):
    """With an empty cache, but for the machine's speed, which a user's machine also measures only once."""
    with scratch() as os.environ["HORNBOOK_CACHE"]:
        (RESULTS / "speeds").mkdir(exist_ok=True)
        Path(os.environ["HORNBOOK_CACHE"], "speeds").symlink_to(RESULTS / "speeds")
        return race.train(*arguments)


def scored(work, result):
    return {"work": work, "accuracy": result.output["metrics"]["accuracy"], "s": result.seconds}


def flowers():
    """fine-tuning ResNet-18, in a sixth of timm's time"""
    plain, fast = peer("timm_resnet.py", "train", FLOWERS), peer("timm_resnet.py", "train", FLOWERS, "tuned")
    ours = train("resnet", FLOWERS, "--weights", RESNET_18, "--time", int(plain.seconds / 6))
    for name, result in (("timm", plain), ("timm, bf16 and channels-last", fast), ("hornbook", ours)):
        accuracy = result.output.get("metrics", result.output)["accuracy"]
        yield {"tool": name, "accuracy": accuracy, "s": result.seconds, "over ours": result.seconds / ours.seconds}


def flowers_best():
    """fine-tuning ResNet-50, within three minutes"""
    yield scored("resnet50", train("resnet", FLOWERS, "--weights", RESNET_50, "--time", "3m"))


def flowers_few():
    """fine-tuning on 200 photos, with no budget given"""
    with scratch() as folder:
        for kind in (FLOWERS / "train").iterdir():
            Path(folder, kind.name).mkdir()
            for file in random.Random(0).sample(sorted(kind.iterdir()), 40):
                shutil.copy(file, Path(folder, kind.name))
        yield scored("resnet18", train("resnet", folder, "--val", FLOWERS / "val", "--weights", RESNET_18))


def fashion():
    """ResNet on Fashion-MNIST from random weights, in one minute"""
    yield scored("resnet", train("resnet", FASHION, "--time", "1m"))


def fashion_long():
    """the same, in five"""
    yield scored("resnet", train("resnet", FASHION, "--time", "5m"))


def fashion_others():
    """the other five, well within two minutes"""
    for model, seconds in {"alexnet": 45, "vgg": 25, "squeezenet": 55, "mobilenet": 55, "shufflenet": 80}.items():
        yield scored(model, train(model, FASHION, "--time", seconds))


def prediction():
    """ResNet-18 at 224 px on 1,250 photos, from files to labels: as a whole command, and once the model is loaded"""
    import hornbook as library

    folder = FLOWERS / "train"
    with scratch() as out:
        ours = hornbook("predict", RESNET_18, folder, "--out", Path(out, "labels.csv"))
    run, start = library.load(RESNET_18), time.perf_counter()
    run.predict(folder)
    ours.output["predicting"] = time.perf_counter() - start
    plain, fast = peer("timm_resnet.py", "predict", folder), peer("timm_resnet.py", "predict", folder, "tuned")
    for name, result in (("timm", plain), ("timm, bf16 and channels-last", fast), ("hornbook", ours)):
        yield {
            "tool": name,
            "command s": result.seconds,
            "a second": result.output["count"] / result.output["predicting"],
        }


def _generate_photos(folder, count):
    """Random crops of the flowers, 176 x 132 pixels each."""
    rng, originals = random.Random(0), sorted((FLOWERS / "train").glob("*/*.jpg"))
    for number, file in enumerate(originals):
        image = Image.open(file).resize((220, 165))
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        for copy in range(count // len(originals)):
            left, top = rng.randrange(44), rng.randrange(33)
            image.crop((left, top, left + 176, top + 132)).save(folder / file.parent.name / f"{number}-{copy}.jpg")


def scaling():
    """one epoch of a tiny ResNet on generated photos, decoding included"""
    for count in (25_000, 100_000):
        if not (folder := RESULTS / f"photos-{count}").exists():
            _generate_photos(folder, count)
        result = train("resnet", folder, "--size", "tiny", "--epochs", 1, "--set", "stride=4")
        yield {"photos": count, "s": result.seconds, "peak MB": result.megabytes}


if __name__ == "__main__":
    main(flowers, flowers_best, flowers_few, fashion, fashion_long, fashion_others, prediction, scaling)
