"""What only a real CUDA device can show. `make test-cuda` runs these tests."""

import warnings

import pytest
import torch
from recipes import NETWORKS, options_of

import hornbook
from hornbook.engine import device_check, nvidia, trial_steps
from hornbook.kernels import cuda

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

STATIC = [name for name in NETWORKS if name.endswith((".images", ".segmentation")) or name.startswith("gpt.language")]


def options(name, **changes):
    return {key: value for key, value in options_of(name).items() if key != "epochs"} | changes


@pytest.mark.parametrize("name", STATIC)
def test_a_replayed_step_learns_what_an_ordinary_one_does(name, monkeypatch):
    replays = []
    replay = torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    replayed = hornbook.train(**options(name, steps=30, precision="fp32"))
    count = len(replays)
    monkeypatch.setattr(cuda, "_MOST_GRAPHS", 0)
    ordinary = hornbook.train(**options(name, steps=30, precision="fp32"))
    assert len(replays) == count > 0
    assert replayed.metrics == pytest.approx(ordinary.metrics, rel=0.05, abs=0.03)


@pytest.mark.parametrize("name", [name for name in STATIC if not name.startswith("module.")])
def test_a_step_never_waits_for_the_device(name):
    run = hornbook.train(**options(name, steps=2))
    learner = run.task.learner(*run.parts)
    for step in range(40):
        learner.step(step, 0.5)
    with warnings.catch_warnings(action="ignore"):  # that the mode is a prototype
        torch.cuda.set_sync_debug_mode("error")
    try:
        losses = learner.step(40, 0.5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert losses["loss"].isfinite()


def test_a_batch_that_does_not_fit_is_taken_in_smaller_parts(book):
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2**30 / torch.cuda.get_device_properties(0).total_memory)
    try:
        run = hornbook.train("gpt", book, tokens="char", layers=16, width=256, window=256, batch_size=64, steps=3)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert run.settings["accumulate"] > 1


@pytest.mark.parametrize("mode", ["plain", "tf32", "bf16"])
def test_a_sound_card_passes_its_check_and_keeps_its_random_numbers(mode, monkeypatch):
    monkeypatch.setenv("HORNBOOK_CACHE", "cache")
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", mode == "tf32")
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", mode == "tf32")
    monkeypatch.setattr(trial_steps, "TOLERANCE", trial_steps.TOLERANCE / 2)  # it passes with room to spare
    for seed in range(5):
        torch.manual_seed(seed)
        states = torch.get_rng_state(), torch.cuda.get_rng_state()
        with torch.autocast("cuda", torch.bfloat16, enabled=mode == "bf16"):
            assert device_check.check(torch.device("cuda", 0)) == {}
        assert all(map(torch.equal, states, (torch.get_rng_state(), torch.cuda.get_rng_state())))
    assert nvidia.cards()[0].driver[0].isdigit()
