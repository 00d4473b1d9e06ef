def options(model, task):
    small = {"layers": 1, "width": 32, "checks": 2}
    if task == "pretrain":
        return small | {"steps": 150, "max_vocab": 300, "window": 16, "batch_size": 32}
    return small | {"steps": 60}


def inputs(run):
    return [
        "the [MASK]",
        "[MASK] was a much longer text than fits in one context. " * 30,
        "没见过的[MASK]",
        "We [MASK]\nfish",
    ]
