import math

import pytest
import torch
from torch.nn import functional as F

from hornbook.models.faces.embedder import arcface_loss, triplet_loss


def test_arcface_adds_its_margin_to_the_right_angle_alone():
    cosines = torch.tensor([[math.cos(0.7), math.cos(1.0)]])
    right, wrong = math.exp(10 * math.cos(0.7 + 0.5)), math.exp(10 * math.cos(1.0))
    loss = arcface_loss(cosines, torch.tensor([0]), margin=0.5, scale=10)
    assert loss.item() == pytest.approx(-math.log(right / (right + wrong)), rel=1e-5)


def test_arcface_never_rewards_a_wider_angle():
    angles = torch.linspace(0, math.pi, 200)
    losses = [arcface_loss(torch.tensor([[angle.cos(), 0.0]]), torch.tensor([0]), 0.5, 4) for angle in angles]
    assert (torch.stack(losses).diff() > 0).all()


def test_the_triplet_loss_is_torchs_over_the_triplets_that_break_the_margin():
    points = F.normalize(torch.randn(9, 4, generator=torch.Generator().manual_seed(0)))
    people = torch.tensor([0, 0, 0, 1, 1, 2, 2, 2, 3])
    a, p, n = torch.cartesian_prod(*[torch.arange(9)] * 3).T
    a, p, n = (items[(a != p) & (people[a] == people[p]) & (people[a] != people[n])] for items in (a, p, n))
    hinges = F.triplet_margin_with_distance_loss(
        points[a],
        points[p],
        points[n],
        distance_function=lambda x, y: (x - y).square().sum(1),
        margin=0.2,
        reduction="none",
    )
    assert triplet_loss(points, people, 0.2).item() == pytest.approx(hinges[hinges > 0].mean().item(), rel=1e-5)


def test_a_batch_with_no_triplet_has_no_loss():
    assert triplet_loss(torch.eye(3), torch.arange(3), 0.2) == 0
