import hornbook


def test_the_default_overfits_and_every_remedy_helps():
    result = hornbook.show("overfitting").result
    assert result["training_error"][-1] < 1e-9
    assert result["validation_error"][-1] > 1.5 * result["validation_error"].min()
    assert result["best_epoch"] < 100
    losses = result["test_loss"]
    assert max(losses["dropout"], losses["augmentation"], losses["early_stopping"]) < losses["none"] / 2
