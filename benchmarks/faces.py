"""The races of the face models. Usage: python benchmarks/faces.py [RACE...]

Every command starts with an empty cache of pictures.
"""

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
    """24 people train and 6 set the threshold; by turns, 5 test people enrol one photo and 5 are strangers"""
    people = sorted((ORL / "test").iterdir())
    for weights in (None, RESNET_18):
        result = uncached(race.train, "face", ORL / "train", *(["--weights", weights] if weights else []))
        run, answers = hornbook.load(result.output["run"]), {True: [], False: []}
        for known in (people[:5], people[5:]):
            with tempfile.TemporaryDirectory() as folder:
                faces = hornbook.Faces(run, Path(folder, "gallery.json"))
                for person in known:
                    faces.enrol(person.name, person / "1.pgm")
                for row in faces.identify([photo for one in people for photo in one.iterdir() if photo.stem != "1"]):
                    person = Path(row["input"]).parent
                    answers[person in known].append((row["prediction"] == person.name, row["prediction"] == "unknown"))
        yield {
            "weights": weights,
            "s": result.seconds,
            **run.evaluate(ORL / "test"),
            "found of 90": len(answers[True]),
            "named": np.mean(answers[True], 0)[0],
            "misnamed": 1 - np.mean(answers[True], 0).sum(),
            "strangers rejected": np.mean(answers[False], 0)[1],
        }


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
