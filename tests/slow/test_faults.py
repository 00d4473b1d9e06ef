"""For every recipe: a full disk, a loss that turns NaN, and the same command twice."""

import errno
import math
from pathlib import Path

import numpy as np
import pytest
from recipes import NETWORKS, RECIPES, options_of

import hornbook
from hornbook import files
from hornbook.engine import descent, folder
from hornbook.errors import TrainingFailed


@pytest.mark.parametrize("name", RECIPES)
def test_after_each_fault_the_run_goes_on_to_the_weights_of_an_unbroken_one(name, monkeypatch):
    options = options_of(name)
    options |= {"steps": 4} if "steps" in options else {}
    unbroken = hornbook.train(out="run", **options)
    before = {path: path.read_bytes() for path in Path("run").iterdir()}

    write_progress, update = folder.RunFolder.write_progress, descent._Updater.update

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    def filling(*given):
        patch.setattr(files.os, "fsync", full)
        write_progress(*given)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(folder.RunFolder, "write_progress", filling)
        hornbook.train(out="run", **options)

    def diverging(updater, *given):
        if Path("run-2", "checkpoint.safetensors").exists():
            for weight in updater.weights:
                weight.data.fill_(math.nan)
        return update(updater, *given)

    if name in NETWORKS:
        with monkeypatch.context() as patch, pytest.raises(TrainingFailed, match="checkpoint is kept"):
            patch.setattr(descent._Updater, "update", diverging)
            hornbook.resume("run-2", quiet=True)
        assert (failed := hornbook.load("run-2")).record.status == "failed"
        assert all(np.isfinite(array).all() for array in failed.task.weights().values())

    np.testing.assert_equal(hornbook.resume("run-2", quiet=True).task.weights(), unbroken.task.weights())
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before
    assert not list(Path("run-2").glob(".partial*"))
