"""The engine on problems that are no task of Hornbook's."""

import time

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

from hornbook.engine.budget import Budget
from hornbook.engine.descent import Batches, Descent, Objective, to_arrays, to_tensors
from hornbook.engine.folder import RunFolder
from hornbook.engine.group import Group
from hornbook.engine.hardware import Hardware
from hornbook.engine.loop import Loop
from hornbook.engine.muon import Muon
from hornbook.engine.progress import Display
from hornbook.engine.settings import DescentSettings


class Holder:
    def __init__(self, model):
        self.model = model

    def weights(self):
        return to_arrays(self.model.state_dict())

    def load_weights(self, weights):
        self.model.load_state_dict(to_tensors(weights))


def descend(model, objectives, load, steps, folder, **given):
    settings = DescentSettings(**given)
    settings.fill_optimizer("adamw", 0.02, 0.0, momentum=0.5)
    batches = Batches.shuffled(64, 32, 0, load)
    hardware = Hardware.choose("cpu", "fp32")
    learner = Descent(model, objectives, batches, None, settings=settings, hardware=hardware, group=Group(), seed=0)
    loop = Loop(learner, Holder(model), RunFolder(folder), Group(), Display(quiet=True), time.perf_counter())
    loop.plan(Budget(steps=steps))
    return loop.run()


def regress(folder, steps, **settings):
    torch.manual_seed(0)
    x, model = torch.randn(64, 3), nn.Sequential(nn.Linear(3, 8), nn.Linear(8, 1))
    y = x @ torch.tensor([[1.0], [-2.0], [0.5]])
    objective = Objective(model, lambda items: F.mse_loss(model(x[items]), y[items]))
    descend(model, [objective], lambda items, step: items, steps, folder, **settings)
    return model, F.mse_loss(model(x), y).item() / y.var().item()


@pytest.mark.parametrize("optimizer", DescentSettings.declared()["optimizer"].choices)
def test_every_optimizer_descends(optimizer, tmp_path):
    assert regress(tmp_path, 200, optimizer=optimizer, lr=0.05)[1] < 0.02


def test_accumulation_gives_the_same_update(tmp_path):
    whole, pieces = (regress(tmp_path / str(n), 10, optimizer="sgd", accumulate=n)[0] for n in (1, 5))
    torch.testing.assert_close(pieces.state_dict(), whole.state_dict())


def failing_above(most, error, monkeypatch):
    mse_loss = F.mse_loss

    def loss(output, target):
        if most < len(output) < 64:
            raise error
        return mse_loss(output, target)

    monkeypatch.setattr(F, "mse_loss", loss)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("CUDA out of memory."),
        RuntimeError("MPS backend out of memory (MPS allocated: 5.56 GB, other allocations: 1.10 GB)."),
        RuntimeError("Invalid buffer size: 19.38 GiB"),
    ],
)
def test_a_step_that_runs_out_of_memory_is_taken_in_smaller_parts(error, tmp_path, monkeypatch):
    whole = regress(tmp_path / "whole", 3, optimizer="sgd")[0]
    failing_above(8, error, monkeypatch)
    torch.testing.assert_close(regress(tmp_path / "parts", 3, optimizer="sgd")[0].state_dict(), whole.state_dict())


def test_any_other_error_of_a_step_is_not_taken_for_a_lack_of_memory(tmp_path, monkeypatch):
    failing_above(8, RuntimeError("shapes cannot be multiplied"), monkeypatch)
    with pytest.raises(RuntimeError, match="shapes"):
        regress(tmp_path, 3)


def test_clipping_bounds_the_update(tmp_path):
    options = {"optimizer": "sgd", "schedule": "constant", "clip": 0.01}
    still, moved = (regress(tmp_path / str(lr), 1, lr=lr, **options)[0] for lr in (0, 1))
    flat = nn.utils.parameters_to_vector
    assert (flat(moved.parameters()) - flat(still.parameters())).norm().item() == pytest.approx(0.01, rel=1e-3)


def test_two_objectives_play_a_game(tmp_path):
    torch.manual_seed(0)
    generator, critic = nn.Linear(1, 1), nn.Sequential(nn.Linear(1, 16), nn.Tanh(), nn.Linear(16, 1))

    def fake():
        return generator(torch.randn(32, 1))

    objectives = [
        Objective(critic, lambda real: (F.softplus(-critic(real)) + F.softplus(critic(fake()))).mean(), "critic"),
        Objective(generator, lambda real: F.softplus(-critic(fake())).mean(), "generator"),
    ]
    both = nn.ModuleList([generator, critic])
    position = descend(both, objectives, lambda items, step: 3 + torch.randn(len(items), 1), 500, tmp_path)
    assert generator.bias.item() == pytest.approx(3, abs=0.3)
    assert position.history[-1]["train_critic"] == pytest.approx(np.log(4), abs=0.1)  # the value of the game


@given(st.integers(1, 200), st.integers(1, 50), st.integers(0, 3))
def test_an_epoch_holds_each_item_once(count, size, epoch):
    batches = Batches.shuffled(count, size, 0, None)
    parts = [batches.items(epoch * batches.per_epoch + index) for index in range(batches.per_epoch)]
    assert sorted(np.concatenate(parts)) == list(range(count))
    assert max(map(len, parts)) <= min(size, min(map(len, parts)) + 1)


def test_muon_equals_torchs():
    torch.manual_seed(0)
    ours = [nn.Parameter(torch.randn(shape) / 10) for shape in [(12, 20), (12, 20), (20, 12)]]
    theirs = [nn.Parameter(weight.detach().clone()) for weight in ours]
    optimizers = [
        Muon(ours, 0.02, 0.1, 0.9, torch.float32),
        torch.optim.Muon(theirs, 0.02, weight_decay=0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)  # torch's is in bf16; the updates are about 0.01
