"""Bringing a run that an earlier release saved up to the current format, so that it does as it did."""

import re
from typing import Any

from hornbook.engine.learner import Arrays

FORMAT = 2

_SPLITS_TEXT = ("language-model", "pretrain", "embed")
_HAS_ONE_SPLIT = ("forecast", "play", "verify")
_LAST_YEAR = 2068  # format 1 read the year 68 as 2068, and 69 as 1969

_SETTINGS: dict[str, dict[str, str]] = {
    "bert": {"feed": "d_ff"},
    "transformer": {"feed": "d_ff"},
    **{model: {"finest": "map_stride"} for model in ("cpm", "openpose", "ppn")},
}
"""For each model, the settings of format 1 that have a new name."""

_BLOCK = {"feed_norm": "feed_forward_norm", "expand": "feed_forward.linear1", "contract": "feed_forward.linear2"}
_GENERATIVE = {"film": "snapshots", "taken": "steps_taken"}  # in a checkpoint

_WEIGHTS: dict[str, dict[str, str]] = {
    **dict.fromkeys(("gan", "dcgan", "vae", "vae-gan", "cogan"), _GENERATIVE),
    **dict.fromkeys(("cgan", "text-gan"), _GENERATIVE | {"meaning": "embed"}),
    "alphago": {"imitator": "sl_policy", "player": "rl_policy", "judge": "value_network"},
    "alphago-zero": {"ages": "searched_moves"},  # in a checkpoint
    "bigan": _GENERATIVE | {"picture": "image"},
    "cyclegan": _GENERATIVE | {"is_a": "discriminator_a", "is_b": "discriminator_b"},
    "bert": _BLOCK,
    "gpt": _BLOCK,
    "transformer": _BLOCK,
    "seq2seq": {"writer": "decoder"},
    "captioner": {"writer": "decoder"},
}
"""For each model, the attributes of its modules in format 1 that have a new name."""


def migrate_record(fields: dict[str, Any]) -> None:
    """Change the fields of a run.json in place."""
    if fields["format"] == 1:
        _record_from_format_1(fields)
    fields.setdefault("auto", {})
    fields["format"] = FORMAT


def _record_from_format_1(fields: dict[str, Any]) -> None:
    settings = fields["settings"]
    fields.setdefault("float32", False)
    fields["findings"] = []
    fields["hardware"] = {}
    fields["data"]["fingerprint"] = fields["data"]["fingerprints"][0]
    fields["data"]["sorted_by_pathlib"] = True
    if fields["task"] not in _HAS_ONE_SPLIT:  # format 1 never looked for copies
        settings["split"] = "end" if fields["task"] in _SPLITS_TEXT else "random"
    if fields["task"] == "forecast":
        _series_schema_from_format_1(fields["schema"])
    if (fields["model"], fields["task"]) == ("gan", "draw"):
        settings["minibatch_std"] = False
    if fields["task"] == "detect":
        settings.setdefault("background", 0.0)
    if fields["task"] in ("detect", "segment"):
        settings["vertical_flip"] = settings.pop("flip", False)
    if fields["task"] == "segment":
        legend = fields["schema"]["legend"]
        legend.update(indices=legend.pop("numbers"), threshold=legend.pop("cut"))
    if "header" in fields["schema"]:
        _columns_from_format_1(fields["schema"])
    if "header" in fields["schema"] and fields["task"] in ("classify", "regress"):
        _table_record_from_format_1(fields)
    for old, new in _SETTINGS.get(fields["model"], {}).items():
        if old in settings:
            settings[new] = settings.pop(old)


def _series_schema_from_format_1(schema: dict[str, Any]) -> None:
    """Format 1 read one series from a table, and knew no codes for a missing value."""
    schema["series"] = [{"key": [], "mean": schema.pop("mean"), "std": schema.pop("spread")}]
    schema.update(series_columns=[], codes=None, last_year=_LAST_YEAR, target_format=_number_format())


def _columns_from_format_1(schema: dict[str, Any]) -> None:
    """The columns of a table's schema."""
    schema["row_number"] = None
    for column in schema["columns"]:
        if "spread" in column:
            column["std"] = column.pop("spread")
        if column["kind"] == "date":
            column["last_year"] = _LAST_YEAR
        if column["kind"] == "number":
            column["has_indicator"] = column.pop("marked")
            column["format"] = _number_format(column.pop("decimal_comma"), column.pop("written_in", ""))


def _number_format(decimal_comma: bool | None = None, unit: str = "") -> dict[str, Any]:
    """Format 1 took `45%` for 45, and -9999 for a value."""
    return {"decimal_comma": decimal_comma, "notation": {"units": [unit] if unit else []}, "multiply": False}


def _table_record_from_format_1(fields: dict[str, Any]) -> None:
    """Format 1 calibrated no classifier, and its networks stopped early only by `patience`."""
    if fields["task"] == "regress":
        fields["schema"]["target_format"] = _number_format()
    else:
        fields["settings"]["calibrate"] = False
    if "patience" in fields["settings"]:
        fields["settings"]["early_stopping"] = False


def arrays_from_format_1(arrays: Arrays, model: str) -> Arrays:
    """The arrays of a model or of a checkpoint, under their current names."""
    names = {"optimiser": "optimizer"} | _WEIGHTS.get(model, {})
    arrays = {key.replace("skips.sides.", "skips.laterals."): array for key, array in arrays.items()}
    return {re.sub(r"[^./]+", lambda part: names.get(part[0], part[0]), key): array for key, array in arrays.items()}
