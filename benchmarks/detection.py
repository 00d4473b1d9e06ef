"""The races of the one-stage detectors. Usage: python benchmarks/detection.py [RACE...] [--fresh]

Every run starts with an empty cache of decoded pictures. Only the command that trains is timed.
"""

import time
from pathlib import Path

from images import RESNET_18, train
from race import DATA, RESULTS, hornbook, main, peer

BCCD, NUCLEI, COCO = (DATA / "vision" / name for name in ("bccd", "nuclei", "coco_mini"))
PEER = RESULTS / "yolo11n"
DETR_STEPS = 100


def evaluated(run, data):
    return hornbook("evaluate", run, data).output["metrics"]


def on_bccd(model, *options):
    result = train(model, BCCD, *options)
    test = evaluated(result.output["run"], BCCD / "test")
    row = {"work": " ".join(map(str, (model, *options))), "val map50": result.output["metrics"]["map50"]}
    return row | {"test map50": test["map50"], "test map": test["map"], "s": result.seconds}


def blood():
    """blood cells from random weights, at 320 px, in a twentieth of YOLO11n's time; then from files to boxes"""
    theirs = peer("yolo11n.py", "train", BCCD, PEER)
    scored, predicted = (peer("yolo11n.py", job, BCCD, PEER).output for job in ("score", "predict"))
    yield {
        "tool": "YOLO11n",
        "test map50": scored["map50"],
        "s": theirs.seconds,
        "pictures a second": predicted["count"] / predicted["predicting"],
    }
    ours = train("yolov2", BCCD, "--time", int(theirs.seconds / 20), "--set", "image_size=320")
    yield {
        "tool": "yolov2",
        "test map50": evaluated(ours.output["run"], BCCD / "test")["map50"],
        "s": ours.seconds,
        "pictures a second": _pictures_a_second(ours.output["run"], sorted(BCCD.rglob("*.jpg"))),
    }


def blood_from_coco():
    """against DETR, fine-tuned from COCO's weights, in a fifth of its time. Both are scored by the same code"""
    theirs = peer("hf_detr.py", BCCD, DETR_STEPS)
    detections = theirs.output["detections"]
    seconds = theirs.seconds - theirs.output["predicting"]
    test = _scored(detections)
    speed = len(detections) / theirs.output["predicting"]
    yield {
        "tool": "DETR",
        "test map50": test["map50"],
        "test map": test["map"],
        "s": seconds,
        "pictures a second": speed,
    }
    ours = train("yolov2", BCCD, "--time", int(seconds / 5), "--set", "image_size=320")
    test = evaluated(ours.output["run"], BCCD / "test")
    speed = _pictures_a_second(ours.output["run"], sorted((BCCD / "test").rglob("*.jpg")))
    row = {"tool": "yolov2", "test map50": test["map50"], "test map": test["map"], "s": ours.seconds}
    yield row | {"pictures a second": speed}


def _scored(detections):
    from hornbook.data.annotations.reader import read_annotated
    from hornbook.tasks.detection.metrics import score_detections
    from hornbook.tasks.detection.predictions import ImageResults

    images = read_annotated(BCCD / "test", None).images
    return score_detections(images, [ImageResults(detections[Path(image.name).stem]) for image in images]).metrics


def _pictures_a_second(folder, files):
    import hornbook as library

    run = library.load(folder)
    run.predict(files[0])
    start = time.perf_counter()
    return len(run.predict(files)) / (time.perf_counter() - start)


def blood_each():
    """each of the three, in under a minute"""
    for model in ("yolo", "yolov2", "ssd"):
        yield on_bccd(model, "--time", 45)


def blood_long():
    """SSD, for three minutes"""
    yield on_bccd("ssd", "--time", "3m")


def blood_pretrained():
    """SSD on ResNet-18's weights"""
    yield on_bccd("ssd", "--weights", RESNET_18, "--epochs", 4)


def other_data():
    """many tiny objects, and 80 classes with a few examples each"""
    for model, data, epochs in (("yolov2", NUCLEI / "train", 4), ("ssd", COCO / "train2017", 20)):
        result = train(model, data.parent, "--epochs", epochs)
        row = {"work": f"{model} on {data.parent.name}", "train map50": evaluated(result.output["run"], data)["map50"]}
        yield row | {"val map50": result.output["metrics"]["map50"], "s": result.seconds}


if __name__ == "__main__":
    main(blood, blood_from_coco, blood_each, blood_long, blood_pretrained, other_data)
