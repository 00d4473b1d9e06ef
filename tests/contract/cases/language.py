_SMALL = {"layers": 1, "width": 32, "checks": 1}


def options(model, task):
    if task == "chat":
        return _SMALL | {"steps": 30}
    if model == "rlhf":
        return _SMALL | {"steps": 60, "lr": 0.02, "batch_size": 16}
    if model == "ngram":
        return {"tokens": "char"}
    return _SMALL | {"steps": 30, "window": 16, "batch_size": 16}


def inputs(run):
    return [
        "the value",
        "",
        "A much longer text, which does not fit in one context. " * (30 if run.record.task == "chat" else 4),
        "没见过的字",
        "two\nlines",
    ]
