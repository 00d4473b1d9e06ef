import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import distributions, nn
from torch.nn import functional as F

from hornbook.models.generative.base import GenerativeBatch
from hornbook.models.generative.bigan import BiGAN
from hornbook.models.generative.cyclegan import CycleGAN, ResidualGenerator
from hornbook.models.generative.dcgan import DCGAN
from hornbook.models.generative.gan import GAN, GAN_LOSSES, PointGAN
from hornbook.models.generative.text_gan import SentenceEncoder
from hornbook.models.generative.vae import VAE, kl_from_prior
from hornbook.models.generative.vae_gan import VAEGAN


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_the_losses_are_the_papers():
    real, fake = torch.randn(50, 1), torch.randn(50, 1)
    discriminator_loss = -(real.sigmoid().log().mean() + (1 - fake.sigmoid()).log().mean())
    for name, generator_loss in (("minimax", (1 - fake.sigmoid()).log()), ("non-saturating", -fake.sigmoid().log())):
        torch.testing.assert_close(GAN_LOSSES[name].discriminator(real, fake), discriminator_loss)
        torch.testing.assert_close(GAN_LOSSES[name].generator(fake), generator_loss.mean())
    squares = F.mse_loss(real, torch.ones_like(real)) + F.mse_loss(fake, torch.zeros_like(fake))
    torch.testing.assert_close(GAN_LOSSES["least-squares"].discriminator(real, fake), squares)
    assert GAN_LOSSES["minimax"].discriminator(torch.zeros(1), torch.zeros(1)) == pytest.approx(math.log(4))


def test_only_the_minimax_loss_is_flat_for_a_losing_generator():
    logit = torch.tensor([-10.0], requires_grad=True)
    gradients = {
        name: -torch.autograd.grad(loss.generator(logit), logit)[0].item() for name, loss in GAN_LOSSES.items()
    }
    assert 0 < gradients["minimax"] < 1e-4
    assert gradients["non-saturating"] > 0.99


def test_against_a_fixed_generator_the_discriminator_approaches_the_ratio_of_densities():
    model, p_data, p_g = PointGAN(1, width=32), distributions.Normal(-0.5, 0.7), distributions.Normal(0.5, 1.2)
    optimizer = torch.optim.Adam(model.discriminator.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, 200)
    x = torch.linspace(-1.8, 2.5, 50)[:, None]

    def gap():
        return (model.discriminator(x).sigmoid() - (p_data.log_prob(x) - p_g.log_prob(x)).sigmoid()).abs().max()

    assert gap() > 0.3
    for _ in range(200):
        optimizer.zero_grad()
        model.discriminator_loss(GenerativeBatch(p_data.sample((512, 1)), generated=(p_g.sample((512, 1)),))).backward()
        optimizer.step()
        schedule.step()
    assert gap() < 0.07


def test_dcgan_has_the_papers_shape_and_rules():
    with torch.device("meta"):
        model = DCGAN()
    ups = [layer for layer in model.generator.modules() if isinstance(layer, nn.ConvTranspose2d)]
    assert model.generator.project.weight.shape == (4 * 4 * 1024, 100)
    assert [(up.in_channels, up.out_channels) for up in ups] == [(1024, 512), (512, 256), (256, 128), (128, 3)]
    g, d = (
        [type(layer).__name__ for layer in network.layers.modules() if not any(layer.children())]
        for network in (model.generator, model.discriminator)
    )
    assert g == ["BatchNorm2d", "ReLU", "ConvTranspose2d"] * 4
    assert d == ["Conv2d", "LeakyReLU"] + ["Conv2d", "BatchNorm2d", "LeakyReLU"] * 3
    assert {layer.negative_slope for layer in model.modules() if isinstance(layer, nn.LeakyReLU)} == {0.2}


@settings(max_examples=12)
@given(st.integers(8, 128), st.sampled_from([1, 3]))
def test_any_side_comes_back_as_it_is(side, channels):
    model = DCGAN(channels, side, code=3, width=2)
    pictures = model(torch.randn(2, 3))
    assert pictures.shape == ResidualGenerator(channels, 2, 1)(pictures).shape == (2, channels, side, side)
    assert pictures.abs().max() <= 1
    assert model.discriminator(pictures).shape == (2, 1)


def test_the_vaes_loss_is_the_evidence_bound_by_torchs_distributions():
    model, x = VAE(image_size=8, code=4, width=4, sigma=0.3), torch.rand(5, 1, 8, 8)
    mean, log_variance = model.encoder(x).chunk(2, 1)
    kl = distributions.kl_divergence(distributions.Normal(mean, (log_variance / 2).exp()), distributions.Normal(0, 1))
    torch.testing.assert_close(kl_from_prior(mean, log_variance), kl.sum(1))
    loss, reconstructions = model.negative_elbo(x)
    likelihood, constant = (
        distributions.Normal(reconstructions, 0.3).log_prob(x),
        64 * math.log(0.3 * math.sqrt(2 * math.pi)),
    )
    torch.testing.assert_close(loss + constant, (kl.sum(1) - likelihood.sum((1, 2, 3))).mean())


@pytest.mark.parametrize(
    "build",
    [lambda: VAEGAN(1, 8, 4, 4), lambda: BiGAN(1, 8, 4, 4), lambda: CycleGAN(1, 4, 1)],
    ids=["vae-gan", "bigan", "cyclegan"],
)
def test_every_weight_has_one_player_whose_loss_reaches_it(build):
    model, batch, moved = build(), GenerativeBatch(torch.rand(4, 1, 8, 8), real_b=torch.rand(4, 1, 8, 8)), []
    for module, loss in model.players().values():
        assert all(
            gradient.any()
            for gradient in torch.autograd.grad(loss(batch), list(module.parameters()))
            if gradient.ndim > 1
        )
        moved += map(id, module.parameters())
    assert sorted(moved) == sorted(map(id, model.parameters()))


def test_a_sentence_means_the_same_however_it_is_padded_but_not_in_another_order():
    encoder = SentenceEncoder(9)
    padded, reordered = encoder(torch.tensor([[3, 4, 5, 0, 0], [5, 4, 3, 0, 0]]))
    torch.testing.assert_close(encoder(torch.tensor([[3, 4, 5]]))[0], padded, atol=1e-5, rtol=1e-4)
    assert (padded - reordered).abs().max() > 0.01


class Shift(nn.Module):
    """Stands in for a network: it adds a constant."""

    def __init__(self, constant):
        super().__init__()
        self.constant = constant

    def forward(self, x):
        return x + self.constant


def test_the_vae_decodes_a_differentiable_draw_from_its_encoders_distribution():
    model = VAE(image_size=8, code=64, width=2)
    outputs = torch.cat([torch.full((100, 64), 3.0), torch.full((100, 64), math.log(0.25))], dim=1).requires_grad_()
    model.encoder.forward = lambda images: outputs
    model.generator = nn.Unflatten(1, (1, 8, 8))  # so the reconstructions are the codes themselves
    _, codes = model.negative_elbo(torch.zeros(100, 1, 8, 8))
    assert (codes.mean().item(), codes.std().item()) == pytest.approx((3.0, 0.5), abs=0.03)
    by_mean, by_log_variance = torch.autograd.grad(codes.sum(), outputs)[0].chunk(2, dim=1)
    torch.testing.assert_close(by_mean, torch.ones(100, 64))
    torch.testing.assert_close(by_log_variance, (codes.flatten(1) - 3) / 2)


def test_the_vae_gans_loss_has_its_three_terms(monkeypatch):
    model = VAEGAN(1, 8, code=4, width=4, fidelity=3.0)
    images = torch.rand(5, 1, 8, 8)
    noise = torch.randn(5, 4)
    monkeypatch.setattr(model, "sample_codes", lambda like: noise)
    negative_elbo, reconstructions = model.negative_elbo(images)
    features = model.discriminator.features
    feature_error = (features(reconstructions) - features(images)).square().mean()
    fooling = -model.discriminator(model(noise)).sigmoid().log().mean()
    assert min(feature_error, fooling) > 0.01
    loss = model.autoencoder_loss(GenerativeBatch(images))
    torch.testing.assert_close(loss, 3 * (negative_elbo / 64 + feature_error) + fooling)


def test_cyclegans_loss_has_its_three_terms():
    model = CycleGAN(1, width=2, blocks=0, cycle=10.0, identity=5.0)
    model.to_b = Shift(0.5)
    model.to_a = Shift(-0.2)
    model.discriminator_a = model.discriminator_b = nn.Identity()
    batch = GenerativeBatch(torch.zeros(2, 1, 8, 8), real_b=torch.ones(2, 1, 8, 8))
    adversarial = (0.5 - 1) ** 2 + (0.8 - 1) ** 2
    assert model.generator_loss(batch).item() == pytest.approx(adversarial + 10 * (0.3 + 0.3) + 5 * (0.5 + 0.2))
    assert model.discriminator_loss(batch).item() == pytest.approx(((0 - 1) ** 2 + 0.8**2 + 0 + 0.5**2) / 2)


@pytest.mark.parametrize("context", [False, True])
def test_only_the_coarse_block_lets_a_far_pixel_matter(context, monkeypatch):
    monkeypatch.setattr(nn, "GroupNorm", lambda *_: nn.Identity())  # its statistics would join all the pixels
    images = (torch.rand(1, 1, 70, 70) / 2).requires_grad_()
    translated = ResidualGenerator(1, 8, 1, context)(images)
    translated[0, 0, 0, 0].backward()
    assert translated.shape == images.shape
    assert images.grad[..., 30:, 30:].any() == context


def test_bigans_regressor_has_no_loss_when_its_encoder_inverts_the_generator():
    model = BiGAN(1, 8, code=4, width=2, encoder="regressor")
    batch = GenerativeBatch(torch.zeros(6, 4))
    model.generator = Shift(2.0)
    model.encoder = Shift(-2.0)
    assert model.regression_loss(batch).item() == pytest.approx(0, abs=1e-10)
    model.encoder = Shift(-1.5)
    assert model.regression_loss(batch).item() == pytest.approx(0.25)


@pytest.mark.parametrize("minibatch_std", [False, True])
def test_only_minibatch_std_lets_a_discriminator_see_that_a_batch_has_collapsed(minibatch_std):
    torch.manual_seed(0)
    discriminator = GAN(image_size=4, width=16, minibatch_std=minibatch_std).discriminator
    varied = torch.randn(8, 1, 4, 4)
    collapsed = varied[:1].expand_as(varied)
    assert torch.allclose(discriminator(varied)[0], discriminator(collapsed)[0], atol=1e-5) != minibatch_std
