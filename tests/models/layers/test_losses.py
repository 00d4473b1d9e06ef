import pytest
import torch
from sklearn import metrics

from hornbook.errors import HornbookError
from hornbook.models.layers.activations import ACTIVATIONS
from hornbook.models.layers.losses import LOSSES, dice, lp, pixel_cross_entropy

generator = torch.Generator().manual_seed(0)
LOGITS, LABELS = torch.randn(40, 3, generator=generator), torch.randint(3, (40,), generator=generator)
OUTPUTS, TARGETS = torch.randn(2, 40, generator=generator)


def test_the_losses_equal_scikit_learns():
    shares = ACTIVATIONS["softmax"]()(LOGITS.double())
    assert LOSSES["cross-entropy"](LOGITS, LABELS).item() == pytest.approx(metrics.log_loss(LABELS, shares))
    assert LOSSES["zero-one"](LOGITS, LABELS).item() == pytest.approx(metrics.zero_one_loss(LABELS, LOGITS.argmax(1)))
    assert LOSSES["mse"](OUTPUTS, TARGETS).item() == pytest.approx(metrics.mean_squared_error(TARGETS, OUTPUTS))
    assert LOSSES["mae"](OUTPUTS, TARGETS).item() == pytest.approx(metrics.mean_absolute_error(TARGETS, OUTPUTS))


def test_pixel_cross_entropy_equals_torchs_with_class_weights_and_unlabelled_pixels():
    labels, weights = LABELS.where(torch.arange(40) < 30, 255), torch.tensor([1.0, 5, 0.2])
    expected = torch.nn.functional.cross_entropy(LOGITS, labels, weights, ignore_index=255)
    assert pixel_cross_entropy(LOGITS, labels, weights[LABELS]).item() == pytest.approx(expected.item())
    assert pixel_cross_entropy(LOGITS, torch.full((40,), 255)) == 0


def test_lp():
    assert lp(torch.tensor([1.0, -2.0]), torch.zeros(2), p=3) == 4.5
    with pytest.raises(HornbookError, match="1 or more"):
        lp(OUTPUTS, TARGETS, p=0.5)


def test_dice_of_sure_answers_is_one_minus_f1():
    expected = 1 - metrics.f1_score(LABELS, LOGITS.argmax(1), average="macro")
    as_image = (LOGITS * 1e4).T.reshape(1, 3, 5, 8), LABELS.view(1, 5, 8)
    assert dice(*as_image, smooth=0).item() == pytest.approx(expected)


def test_dice_ignores_unlabelled_pixels_and_has_a_gradient():
    logits, labels = LOGITS.clone().requires_grad_(), LABELS.where(torch.arange(40) < 30, 255)
    loss = dice(logits, labels)
    loss.backward()
    assert loss.item() == pytest.approx(dice(LOGITS[:30], LABELS[:30]).item())
    assert logits.grad[:30].all()
    assert not logits.grad[30:].any()


@pytest.mark.parametrize("name", ["mse", "mae", "lp", "zero-one"])
def test_shapes_that_would_broadcast_are_refused(name):
    with pytest.raises(HornbookError, match="shape"):
        LOSSES[name](LOGITS if name == "zero-one" else OUTPUTS, TARGETS[:, None])
