"""Several labels for one text or picture. Usage: python benchmarks/multi_label.py [RACE...]"""

import csv
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from images import RESNET_18, scratch
from race import DATA, hornbook, main, train

COCO = DATA / "vision" / "coco_mini"


def _write(path, column, labels_of):
    """A table in which each cell of labels is a list in JSON."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([column, "labels"])
        writer.writerows([item, json.dumps(sorted(labels))] for item, labels in labels_of.items())
    return path


def _scores(model, table, *options):
    trained = train(model, table, "--target", "labels", *options).output
    at_half = hornbook("evaluate", trained["run"], "--set", "threshold=0.5").output
    return {
        "model": model,
        "micro F1": trained["metrics"]["micro_f1"],
        "baseline": trained["baseline"]["micro_f1"],
        "macro F1": trained["metrics"]["macro_f1"],
        "mAP": trained["metrics"]["average_precision"],
        "micro F1 at 0.5": at_half["metrics"]["micro_f1"],
    }


def debian():
    """the `use::` tags of Debian's packages, from their one-line descriptions; it needs Debian's apt lists"""
    index = subprocess.run(["apt-cache", "dumpavail"], capture_output=True, encoding="utf-8", check=True).stdout
    tags_of = defaultdict(set)
    for package in index.split("\n\n"):
        if tags := re.findall(r"\buse::([\w-]+)", package):
            tags_of[re.search(r"^Description: (.*)", package, re.MULTILINE)[1]].update(tags)
    with scratch() as folder:
        table = _write(Path(folder, "packages.csv"), "text", dict(sorted(tags_of.items())))
        yield {"texts": len(tags_of), "labels": len(set().union(*tags_of.values()))} | _scores("bow", table)


def _classes_of_photos(part):
    annotations = json.loads((COCO / "annotations" / f"instances_{part}.json").read_bytes())
    names = {category["id"]: category["name"] for category in annotations["categories"]}
    classes = defaultdict(set)
    for annotation in annotations["annotations"]:
        classes[annotation["image_id"]].add(names[annotation["category_id"]])
    return {COCO / part / image["file_name"]: classes[image["id"]] for image in annotations["images"]}


def coco():
    """the classes of the objects in a photo, by a new head on a frozen ResNet-18"""
    with scratch() as folder:
        table = _write(Path(folder, "train.csv"), "path", _classes_of_photos("train2017"))
        val = _write(Path(folder, "val.csv"), "path", _classes_of_photos("val2017"))
        yield _scores("resnet", table, "--val", val, "--weights", RESNET_18, "--set", "frozen=5", "--set", "views=1")


if __name__ == "__main__":
    main(debian, coco)
