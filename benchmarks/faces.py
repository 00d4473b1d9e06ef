"""The races of the face models. Usage: python benchmarks/faces.py [RACE...]

Every command starts with an empty cache of pictures.
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import race
from images import RESNET_18
from race import DATA, main, timed

import hornbook
from hornbook.data.faces.landmarks import read_landmarks
from hornbook.tasks.faces.pairs import open_set_matches

ORL, MTFL = DATA / "vision" / "orl_faces", DATA / "vision" / "mtfl_landmarks"
PLAIN = Path(__file__).parent / "peers" / "plain_faces.py"


def uncached(command, *arguments):
    with tempfile.TemporaryDirectory() as os.environ["HORNBOOK_CACHE"]:
        result = command(*arguments)
    del os.environ["HORNBOOK_CACHE"]
    return result


def against_a_plain_loop(ours, epochs, metric):
    """The plain loop is given twice our epochs, and the same network, augmentation and scoring."""
    plain = uncached(timed, sys.executable, PLAIN, ours.output["run"], 2 * epochs)
    for tool, result in (("hornbook", ours), ("plain loop", plain)):
        yield {"tool": tool, metric: result.output["metrics"][metric], "s": result.seconds}


def verification():
    """trained on ORL's 30 people, and scored on the other 10"""
    for epochs, weights in ((100, []), (25, ["--weights", RESNET_18])):
        ours = uncached(race.train, "face", ORL / "train", "--val", ORL / "test", "--epochs", epochs, *weights)
        yield from ({"weights": bool(weights), **row} for row in against_a_plain_loop(ours, epochs, "auc"))


def open_set():
    """24 people train and 6 set the threshold; in each way, 5 test people enrol one photo and 5 are strangers"""
    photos = [person / f"{number}.pgm" for person in sorted((ORL / "test").iterdir()) for number in range(1, 11)]
    people = np.repeat(np.arange(10), 10)
    for seed, epochs, weights in ((0, 12, RESNET_18), (1, 12, RESNET_18), (2, 40, None)):
        options = ["--seed", seed, "--epochs", epochs, "--set", "detector=none"]
        result = uncached(race.train, "face", ORL / "train", *options, *(["--weights", weights] if weights else []))
        run = hornbook.load(result.output["run"])
        embeddings = np.array(run.predict(photos))
        rates = []
        for known, photo in itertools.product(itertools.combinations(range(10), 5), range(10)):
            enrolled = 10 * np.array(known) + photo
            matches = open_set_matches(embeddings @ embeddings[enrolled].T, run.task.threshold(comparisons=5))
            named = np.array([-1 if match is None else known[match] for match in matches])
            is_stranger = ~np.isin(people, known)
            probes = np.setdiff1d(np.flatnonzero(~is_stranger), enrolled)
            right = np.mean(named[probes] == people[probes])
            rates.append([right, np.mean(named[probes] >= 0) - right, np.mean(named[is_stranger] < 0)])
        means = dict(zip(("named", "misnamed", "strangers rejected"), np.mean(rates, 0).tolist(), strict=True))
        yield {"seed": seed, "weights": weights, "s": result.seconds, **run.evaluate(ORL / "test"), **means}


def alignment():
    """trained on MTFL's LFW photos, and scored on other LFW photos"""
    ours = uncached(race.train, "face-align", MTFL, "--epochs", 40)
    yield from against_a_plain_loop(ours, 40, "landmark_error")
    run, test = hornbook.load(ours.output["run"]), read_landmarks(MTFL / "test")
    for tool, metrics in {
        "test split: hornbook": run.evaluate(test),
        "test split: the training set's mean shape": run.task.baseline(read_landmarks(MTFL / "train"), test),
        "test split: its own mean shape": run.task.baseline(test, test),
    }.items():
        yield {"tool": tool, "landmark_error": metrics["landmark_error"], "s": ""}


if __name__ == "__main__":
    main(verification, open_set, alignment)
