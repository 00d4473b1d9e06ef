def options(model, task):
    return {"steps": 100, "size": "tiny"}


def inputs(run):
    return ["function", "", "list - item + key", "没见过的字", "Class"]
