import numpy as np


def options(model, task):
    return {"steps": 20, "size": "tiny", "checks": 1}


def inputs(run):
    rng = np.random.default_rng(0)
    shapes = [(8, 8), (37, 53, 3), (1, 1, 3), (64, 20, 4)]
    return [*(rng.integers(256, size=shape, dtype=np.uint8) for shape in shapes), *run.parts[1].sources[:12]]
