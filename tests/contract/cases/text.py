def options(model, task):
    return {"ngrams": 2} if model in ("bow", "naive-bayes") else {"steps": 40, "size": "tiny", "checks": 1}


def inputs(run):
    return ["The film was not dull.", "", "we can fish , " * 200, "没见过的字", "two\nlines"]
