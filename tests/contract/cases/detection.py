import numpy as np


def options(model, task):
    return {"steps": 15, "size": "tiny", "checks": 1, "width": 8, "neck": 16, "most_boxes": 4, "mirror": True}


def inputs(run):
    rng = np.random.default_rng(0)
    shapes = [(8, 8), (37, 53, 3), (1, 1, 3), (64, 20, 4)]
    pictures = [image.source for image in run.parts[1].images[:3]]
    return [*(rng.integers(256, size=shape, dtype=np.uint8) for shape in shapes), *pictures]
