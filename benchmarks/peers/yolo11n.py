"""Ultralytics' YOLO11n at 320 px, from random weights, kept from contacting any host.

Usage: yolo11n.py train FOLDER OUT [fast]    30 epochs on FOLDER/train, a Pascal VOC root, validating on FOLDER/val
       yolo11n.py score FOLDER OUT           mAP50 on FOLDER/test, of the weights that `train` left in OUT
       yolo11n.py predict FOLDER OUT         from files to boxes, for every picture under FOLDER
`fast` turns on bf16.
"""

import json
import os
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

SIDE, EPOCHS, BATCH, PARTS = 320, 30, 16, ("train", "val", "test")
job, folder, out, fast = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), "fast" in sys.argv[4:]

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0", YOLO_CONFIG_DIR=str(out))
os.environ["OMP_NUM_THREADS"] = str(cores := len(os.sched_getaffinity(0)))
(out / "Ultralytics").mkdir(parents=True, exist_ok=True)
(out / "Ultralytics" / "Arial.ttf").touch()  # or it would fetch a font, though it draws nothing

from ultralytics import YOLO, settings  # noqa: E402
from ultralytics.utils import torch_utils  # noqa: E402

settings.update(sync=False)
torch_utils.NUM_THREADS = cores  # left alone, it keeps one core free
common = {"imgsz": SIDE, "device": "cpu", "project": out, "exist_ok": True}
data, weights = out / "data.yaml", out / "train" / "weights" / "best.pt"


def convert():
    names = {}
    for part in PARTS:
        for kind in ("images", "labels"):
            (out / kind / part).mkdir(parents=True, exist_ok=True)
        for file in sorted((folder / part / "Annotations").glob("*.xml")):
            root, lines = ElementTree.parse(file), []
            width, height = (float(root.findtext(f"size/{side}")) for side in ("width", "height"))
            for thing in root.findall("object"):
                x1, y1, x2, y2 = (float(thing.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax"))
                box = (x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height
                if x2 > x1 and y2 > y1:
                    lines.append(" ".join(map(str, (names.setdefault(thing.findtext("name"), len(names)), *box))))
            (out / "labels" / part / f"{file.stem}.txt").write_text("\n".join(lines))
            picture = f"{file.stem}.jpg"
            (out / "images" / part / picture).write_bytes((folder / part / "JPEGImages" / picture).read_bytes())
    data.write_text(json.dumps({"path": str(out), "names": list(names), **{part: f"images/{part}" for part in PARTS}}))


def train():
    convert()
    amp = "bf16" if fast else False
    YOLO("yolo11n.yaml").train(data=data, epochs=EPOCHS, batch=BATCH, pretrained=False, amp=amp, plots=False, **common)
    return {}


def score():
    return {"map50": YOLO(weights).val(data=data, split="test", plots=False, **common).box.map50}


def predict():
    model, pattern = YOLO(weights), str(folder / "**" / "*.jpg")
    next(iter(model.predict(pattern, stream=True, **common)))  # the first call sets the model up
    start = time.perf_counter()
    count = sum(1 for _ in model.predict(pattern, stream=True, batch=BATCH, **common))
    return {"count": count, "predicting": time.perf_counter() - start}


result, sys.stdout = sys.stdout, sys.stderr
print(json.dumps({"train": train, "score": score, "predict": predict}[job]()), file=result)
