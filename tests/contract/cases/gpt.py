def options(model, task):
    return {"steps": 50, "layers": 1, "width": 32, "checks": 2}


def inputs(run):
    return ["The film was good.", "", "A much longer text, which does not fit in one context. " * 30, "没见过\n的字"]
