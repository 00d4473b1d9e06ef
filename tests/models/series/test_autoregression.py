import numpy as np
import pytest

from hornbook.models.series.autoregression import ahead, fit_autoregression, lagged, regressor


def test_the_definition_finds_the_recurrence_of_a_sine_wave():
    """Yule's example: an undisturbed oscillation obeys x_t = 2 cos(w) x_t-1 - x_t-2."""
    constant, phi = fit_autoregression(np.sin(0.5 * np.arange(50)), tau=2)
    assert [constant, *phi] == pytest.approx([0, 2 * np.cos(0.5), -1], abs=1e-9)


def test_the_regressor_with_no_penalty_equals_the_definition():
    x = np.random.default_rng(0).normal(size=200).cumsum()
    origins = np.arange(3, len(x))
    model = regressor(alpha=0).fit(lagged(x, origins, tau=3), ahead(x, origins, horizon=1, end=len(x))[:, 0])
    constant, phi = fit_autoregression(x, tau=3)
    assert [model.intercept_, *model.coef_[::-1]] == pytest.approx([constant, *phi])


@pytest.mark.parametrize(("length", "noise", "horizon"), [(300, 1, 1), (300, 1, 4), (300, 0, 4), (22, 1, 2)])
def test_the_default_regressor_is_scikit_learns_ridge_under_leave_one_out(length, noise, horizon):
    from sklearn.linear_model import RidgeCV

    from hornbook.kernels.ridge import ALPHAS

    x = np.sin(np.arange(length)) + np.random.default_rng(0).normal(0, noise, length)
    origins = np.arange(12, length - horizon)
    X = lagged(x, origins, tau=12)
    y = ahead(x, origins, horizon, end=length).squeeze()
    model = regressor().fit(X, y)
    expected = RidgeCV(ALPHAS).fit(X, y)
    assert model.alpha_ == expected.alpha_
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-7)
