"""`hornbook auto` in a part of each peer's time. Usage: python benchmarks/auto.py [RACE...] [--fresh]

Each tool learns from the same training set and is scored on the same validation set. The portfolios were chosen on
Titanic, the penguins, red wine, generated data, and the housing table with its price left out and income or age as the
target. No race's own target chose anything.
"""

import random
import sys
import tempfile

import numpy as np
from race import DATA, PEERS, RESULTS, hornbook, main, peer

from hornbook import load
from hornbook.tasks.series.backtest import Backtest
from hornbook.verbs.choosing import Choice

TABLES = DATA / "tables"
HOUSES = TABLES / "california-housing/housing.csv"
WHITE = TABLES / "wine-quality/winequality-white.csv"
TRAFFIC = TABLES / "metro-traffic/Metro_Interstate_Traffic_Volume.csv"
PREDICTED = [
    (HOUSES, "median_house_value", "regress"),
    (WHITE, "quality", "regress"),
    (WHITE, "quality", "classify"),
    (TRAFFIC, "traffic_volume", "regress"),
]
FORECAST = [  # each with the peer's season, which is also the horizon
    (TRAFFIC, "traffic_volume", 24),
    (TABLES / "daily-min-temperatures/daily-min-temperatures.csv", "Temp", 7),
    (TABLES / "monthly-sunspots/monthly-sunspots.csv", "Sunspots", 12),
]
AUTOGLUON = PEERS.parent / "autogluon" / "bin"
FOLDER = RESULTS / "auto"
ORIGINS = 100


def auto(*arguments, seconds):
    FOLDER.mkdir(parents=True, exist_ok=True)
    return hornbook("auto", *arguments, "--time", f"{seconds:.1f}s", "--out", tempfile.mkdtemp(dir=FOLDER))


def row(data, metric, their_score, their_seconds, ours, our_score=None):
    return {
        "data": data,
        "metric": metric,
        "peer": their_score,
        "peer s": their_seconds,
        "Hornbook": ours.output["metrics"][metric] if our_score is None else our_score,
        "our s": ours.seconds,
        "ratio": their_seconds / ours.seconds,
        "model": ours.output["model"],
    }


def table_parts(path, target, task):
    """Hornbook's own split, as two files. It keeps copies on one side, and splits a table that runs in time by time."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    parts = Choice.of("boosting", task).task({"target": target}).reader.read_split(path, None, None)
    files = [FOLDER / f"{path.stem}-{task}-{name}.csv" for name in ("train", "val")]
    for part, file in zip(parts, files, strict=True):
        part.frame.write_csv(file)
    return files


def on_tables(run_peer, seconds_for):
    for path, target, task in PREDICTED:
        train, val = table_parts(path, target, task)
        theirs = run_peer(train, val, target, task)
        ours = auto(train, "--val", val, "--target", target, "--task", task, seconds=seconds_for(theirs))
        ((metric, score),) = theirs.output.items()
        yield row(path.stem, metric, score, theirs.seconds, ours)


def flaml():
    """FLAML with a budget of one minute, against six seconds"""
    return on_tables(lambda *arguments: peer("flaml_table.py", *arguments, 60), lambda theirs: 6)


def autogluon():
    """AutoGluon's default, against a quarter of its time"""
    if not AUTOGLUON.exists():
        print("AutoGluon is not installed. See benchmarks/peers/autogluon_table.py.", file=sys.stderr)
        return []
    return on_tables(
        lambda *given: peer("autogluon_table.py", *given, programs=AUTOGLUON), lambda theirs: theirs.seconds / 4
    )


def series_for_the_peer(path, target, horizon):
    """The series as Hornbook reads it, with evenly spaced origins in its last tenth."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    task = Choice.of("ar", None).task({"target": target, "horizon": horizon})
    train, val = task.reader.read_split(path, None, None)
    task.prepare(train)
    panel = task.encoder.encode(val)
    origins = task.encoder.scored_origins(val)
    origins = origins[np.linspace(0, len(origins) - 1, ORIGINS).astype(int)]
    actual = panel.after(panel.observed, origins, horizon)
    file = FOLDER / f"{path.stem}.npz"
    np.savez(file, filled=panel.filled[:-1], training=len(train.longest), origins=origins, actual=actual)
    return file


def rmse_at_the_origins(ours, file):
    run = load(ours.output["run"])
    saved = np.load(file)
    backtest = Backtest(run.task._forecast, run.task.encoder, run.read())
    forecasts = backtest.forecasts[np.searchsorted(backtest.origins, saved["origins"])]
    return float(np.sqrt(np.nanmean(np.square(forecasts - saved["actual"]))))


def ets():
    """StatsForecast's AutoETS, without the time of its backtest, against a quarter of that time"""
    for path, target, season in FORECAST:
        file = series_for_the_peer(path, target, season)
        theirs = peer("auto_ets.py", file, season)
        seconds = theirs.seconds - theirs.output["backtest"]
        ours = auto(path, "--target", target, "--set", f"horizon={season}", seconds=seconds / 4)
        yield row(path.parent.name, "rmse", theirs.output["rmse"], seconds, ours, rmse_at_the_origins(ours, file))


def bert():
    """transformers' Trainer for one epoch of BERT on 1,000 sentences of SST-2, against a quarter of its time"""
    sst2 = DATA / "text" / "sst2"
    lines = (sst2 / "stsa.binary.train").read_text().splitlines(keepends=True)
    path = RESULTS / "sst2-1000.txt"
    RESULTS.mkdir(exist_ok=True)
    path.write_text("".join(random.Random(0).sample(lines, 1000)))
    theirs = peer("hf_trainer.py", path, sst2 / "stsa.binary.dev")
    options = ("--val", sst2 / "stsa.binary.dev", "--set", "split=random")
    for name, weights in (("SST-2, with --weights", ("--weights", "google-bert/bert-base-uncased")), ("SST-2", ())):
        ours = auto(path, *options, *weights, seconds=theirs.seconds / 4)
        score = hornbook("evaluate", ours.output["run"]).output["metrics"]["accuracy"]  # never of a sample
        yield row(name, "accuracy", theirs.output["accuracy"], theirs.seconds, ours, score)


def timm():
    """timm's ResNet-18, fine-tuned on the flowers, against a quarter of its time. The peer has put it in the cache"""
    flowers = DATA / "vision" / "flowers"
    theirs = peer("timm_resnet.py", "train", flowers)
    ours = auto(flowers, seconds=theirs.seconds / 4)
    score = hornbook("evaluate", ours.output["run"]).output["metrics"]["accuracy"]
    yield row("flowers", "accuracy", theirs.output["accuracy"], theirs.seconds, ours, score)


if __name__ == "__main__":
    main(flaml, autogluon, ets, bert, timm)
