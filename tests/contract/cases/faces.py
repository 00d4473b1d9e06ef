import numpy as np


def options(model, task):
    return {"steps": 40 if model == "face-align" else 20, "size": "tiny", "image_size": 32, "checks": 1}


def inputs(run):
    rng = np.random.default_rng(0)
    return [rng.integers(256, size=shape, dtype=np.uint8) for shape in [(48, 48), (37, 53, 3), (1, 1, 3)]]
