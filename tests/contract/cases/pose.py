import numpy as np


def options(model, task):
    few = {"steps": 30, "size": "tiny", "checks": 1, "stages": 2, "hidden": 16, "batch_size": 4}
    return few if model == "cpm" else few | {"confidence": 0.05}


def inputs(run):
    pictures = [image.source for image in run.parts[1].images[:3]]
    return [*pictures, pictures[0][:37, :53], np.zeros((1, 1), np.uint8)]
