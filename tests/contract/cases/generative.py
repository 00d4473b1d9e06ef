import numpy as np

_OWN = {
    "gan": {"steps": 100},
    "vae": {"steps": 100, "sigma": 0.2},
    "text-gan": {"steps": 20, "image_size": 8, "width": 8},
    "cogan": {"steps": 25, "width": 8, "lr": 0.02},
    "cyclegan": {"steps": 30, "width": 8, "lr": 0.02, "batch_size": 4, "blocks": 1, "cycle": 0.5, "identity": 0},
}


def options(model, task):
    if task == "simulate":
        return {"steps": 250, "batch_size": 64, "checks": 1}
    return {"steps": 60, "size": "tiny", "checks": 1, "batch_size": 16, "lr": 0.01} | _OWN.get(model, {})


def inputs(run):
    if run.record.task == "simulate":
        return [{"x": -2.0}, {"x": 0.0, "extra": "别的"}]
    if run.record.model not in ("vae", "vae-gan", "bigan", "cyclegan"):
        return None
    rng = np.random.default_rng(0)
    return [rng.integers(256, size=shape, dtype=np.uint8) for shape in [(8, 8), (37, 53, 3), (1, 1, 3), (64, 20, 4)]]
