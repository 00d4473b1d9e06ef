import runpy
from pathlib import Path

inputs = runpy.run_path(str(Path(__file__).with_name("detection.py")))["inputs"]


def options(model, task):
    few = {"size": "tiny", "checks": 1, "batch_size": 4, "regions": 16, "proposals": 12, "most_boxes": 4}
    few |= {"mirror": True, "confidence": 0.1}
    if model in ("faster-rcnn", "mask-rcnn"):
        return few | {"steps": 25}
    few |= {"steps": 6, "search_size": 24}
    return few if model == "fast-rcnn" else few | {"svm_pictures": 8}
