import numpy as np


def options(model, task):
    augmentation = {"mirror": True, "zoom": 1.3, "shrink": 1.1, "tint": 0.15}  # given, so that none is probed
    return {"steps": 20, "size": "tiny", "width": 8, "image_size": 32, "checks": 1, **augmentation}


def inputs(run):
    rng = np.random.default_rng(0)
    shapes = [(37, 53, 3), (1, 1, 3), (150, 20)]
    return [*(rng.integers(256, size=shape, dtype=np.uint8) for shape in shapes), run.parts[1].examples[0].image]
