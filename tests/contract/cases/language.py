def options(model, task):
    return {"tokens": "char"} if model == "ngram" else {"steps": 60, "size": "tiny", "width": 64}


def inputs(run):
    return ["the value", "", "A much longer text, which does not fit in one context. " * 4, "没见过的字", "two\nlines"]
