"""The check of an accelerator. tests/slow/test_devices.py simulates the faults that torch has had."""

import os
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

import hornbook
from hornbook.engine import device_check, hardware, nvidia, trial_steps
from hornbook.engine.hardware import Hardware
from hornbook.errors import HornbookError

CPU, MPS = torch.device("cpu"), torch.device("mps")


def forget():
    for function in (device_check.known_faults, hardware._say_once, nvidia.cards):
        function.cache_clear()


@pytest.fixture(autouse=True)
def _as_in_a_new_process(monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    forget()
    yield
    forget()


@pytest.fixture
def outcomes(monkeypatch):
    """An MPS whose one trial step gives or raises each of these in turn."""
    queue = []

    def step(device):
        torch.rand(1)
        if isinstance(outcome := queue.pop(0), Exception):
            raise outcome
        return outcome

    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: True)
    monkeypatch.setattr("torch.mps.get_rng_state", lambda device: None)
    monkeypatch.setattr("torch.mps.set_rng_state", lambda state, device: None)
    monkeypatch.setattr(trial_steps, "STEPS", {"attention": step})
    return queue


@pytest.mark.parametrize("layers", trial_steps.STEPS)
def test_the_cpu_agrees_with_itself_whatever_masks_it_draws(layers):
    for seed in range(3):
        torch.manual_seed(seed)
        assert trial_steps.STEPS[layers](CPU)


def test_the_mask_of_an_lstm_is_found_through_ten_times_the_rounding_of_tf32():
    stack, x = trial_steps._stack(nn.LSTM, 0.5)
    rng = torch.Generator().manual_seed(0)
    for _ in range(20):
        mask = torch.randint(2, x.shape, generator=rng).float()
        noise = 0.005 * torch.randn(x.shape, generator=rng).sign()
        output = trial_steps._masked_lstm(stack, x, mask) + noise
        assert torch.equal(trial_steps._mask_behind(output, stack, x), mask)


def test_a_device_is_checked_once_for_each_driver_and_torch(outcomes, monkeypatch):
    outcomes += [True] * 3
    state = torch.get_rng_state()
    for change in ({}, {}, {"torch.__version__": "99"}, {"platform.mac_ver": lambda: ("99",)}, {}):
        for name, value in change.items():
            monkeypatch.setattr(name, value)
        forget()
        assert Hardware.choose().device == MPS
    assert outcomes == []
    assert torch.equal(torch.get_rng_state(), state)
    assert hornbook.cache(clear=True)["freed"] == 3 * len("{}")


@pytest.mark.parametrize(
    ("outcome", "words"),
    [(False, "other results than the CPU in attention"), (NotImplementedError("aten::x"), "aten::x")],
)
def test_a_faulty_device_gives_way_to_the_cpu_unless_it_was_named(outcomes, outcome, words, capsys, monkeypatch):
    outcomes.append(outcome)
    assert [Hardware.choose(name).device for name in (None, "auto")] == [CPU, CPU]
    assert capsys.readouterr().err.count(words) == 1
    forget()
    with pytest.raises(HornbookError, match=f"{words}.*--device cpu"):
        Hardware.choose("mps")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(HornbookError, match=words):
        Hardware.choose()
    monkeypatch.setenv("HORNBOOK_TRUST_DEVICE", "1")
    assert Hardware.choose("mps").device == MPS


def test_the_cache_shows_a_check_and_clearing_it_has_the_device_checked_again(outcomes):
    outcomes += [False, True]
    assert Hardware.choose().device == CPU
    assert [kind["name"] for kind in hornbook.cache()["kinds"] if kind["files"]] == ["speeds"]
    assert hornbook.cache(clear=True)["files"] == 0
    forget()
    assert Hardware.choose().device == MPS


def test_a_full_memory_or_a_damaged_record_is_not_held_against_a_device(outcomes):
    outcomes += [torch.OutOfMemoryError("out of memory"), True, True]
    assert Hardware.choose().device == CPU
    forget()
    assert Hardware.choose().device == MPS
    device_check._cache_path(MPS).write_text("[")
    forget()
    assert Hardware.choose().device == MPS
    assert outcomes == []


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for nvidia-smi is a shell script")
@pytest.mark.usefixtures("blank_reports")
def test_a_card_that_torch_cannot_use_is_told_of_once(book, small, monkeypatch, capsys):
    Path("nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA GeForce RTX 4060, 535.98'\n")
    Path("nvidia-smi").chmod(0o700)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert nvidia.unusable_card() is None
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    monkeypatch.setattr("torch.version.cuda", "13.0")
    with pytest.raises(HornbookError, match=r"RTX 4060.*CUDA 13.0.*driver 535.98.*--torch-backend=auto"):
        Hardware.choose("cuda")
    monkeypatch.setattr("torch.version.cuda", None)
    told = []
    for device in ("cpu", None, None):
        hornbook.train("rnn", book, steps=1, device=device, **small | {"quiet": False})
        told.append("RTX 4060, but this torch was built without CUDA" in capsys.readouterr().err)
    assert told == [False, True, False]
