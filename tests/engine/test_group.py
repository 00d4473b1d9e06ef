import json
import subprocess
import sys

import numpy as np
import pytest

import hornbook


def torchrun(*arguments):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [*launch, "--nproc-per-node=2", "-m", "hornbook", *arguments, "--device=cpu", "--precision=fp32", "--json"],
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize(("model", "batch_size"), [("lstm", 5), pytest.param("gpt", 1, marks=pytest.mark.slow)])
def test_two_processes_train_and_resume_as_one_does(book, model, batch_size):
    """Five rows do not divide between two, and one row leaves a process with nothing."""
    settings = {"layers": 1, "width": 32, "dropout": 0.1, "batch_size": batch_size, "optimizer": "sgd", "accumulate": 2}
    hardware = {"device": "cpu", "precision": "fp32", "quiet": True}
    alone = hornbook.train(model, book, steps=10, out="one", **hardware, **settings)
    together = torchrun(
        "train", model, book, "--steps=10", "--out=two", *(f"--set={k}={v}" for k, v in settings.items())
    )
    if model == "lstm":
        alone, together = hornbook.resume(alone, steps=15, **hardware), torchrun("resume", "two", "--steps=15")
    assert together["run"] == "two"
    assert together["metrics"] == pytest.approx(alone.metrics, rel=1e-4)
    for name, weight in hornbook.load("two").task.weights().items():
        np.testing.assert_allclose(weight, alone.task.weights()[name], atol=1e-4)


@pytest.mark.slow
def test_batch_normalisation_and_random_views_span_the_processes():
    settings = {"size": "tiny", "batch_size": 7, "optimizer": "sgd", "lr": 0.003, "checks": 1}
    alone = hornbook.train("resnet", steps=3, device="cpu", precision="fp32", quiet=True, **settings)
    torchrun("train", "resnet", "--steps=3", "--out=two", *(f"--set={k}={v}" for k, v in settings.items()))
    for name, weight in hornbook.load("two").task.weights().items():
        np.testing.assert_allclose(weight, alone.task.weights()[name], atol=1e-4)
