"""Training is killed at random moments, with a save after every step."""

import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import hornbook
from hornbook.engine import loop

KILLS = 10
MODELS = {
    "gpt": {"steps": 400, "layers": 1, "width": 32},
    "lstm": {"steps": 400, "task": "tag", "size": "tiny"},
    "yolov2": {"steps": 150, "size": "tiny"},
    "dcgan": {"steps": 400, "size": "tiny"},
    "alphago-zero": {"steps": 200, "boards": 16, "training_simulations": 8, "simulations": 4, "match_games": 4},
}


def work(model):
    save, loop.SAVE_EVERY = loop.Loop._save, 0

    def hasty(self, **options):
        print("saving", flush=True)
        save(self, **options)
        self.save_cost = 0

    loop.Loop._save = hasty
    if Path("run").exists():
        hornbook.resume("run", quiet=True)
    else:
        hornbook.train(model, out="run", quiet=True, **MODELS[model])


@pytest.mark.parametrize("model", MODELS)
def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(model):
    rng = random.Random(0)
    for _ in range(KILLS):
        with subprocess.Popen([sys.executable, __file__, model], stdout=subprocess.PIPE) as process:
            assert process.stdout.readline()
            time.sleep(rng.uniform(0, 0.2))
            process.kill()
        assert process.returncode < 0
    resumed, unbroken = hornbook.resume("run", quiet=True), hornbook.train(model, quiet=True, **MODELS[model])
    np.testing.assert_equal(resumed.task.weights(), unbroken.task.weights())
    assert not list(Path("run").glob(".partial*"))


if __name__ == "__main__":
    work(sys.argv[1])
