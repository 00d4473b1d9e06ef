def options(model, task):
    return {"steps": 150} if model == "mlp" else {"components": 2} if model == "pca" else {}


def inputs(run):
    rows = run.parts[1].frame.head(4).to_dicts()
    return [*rows[:2], dict(reversed(rows[2].items())) | {"extra": "别的"}, rows[3] | {next(iter(rows[3])): None}]
