"""What the lesson on residual connections claims at its default settings."""

import hornbook


def test_depth_harms_the_plain_network_and_shortcuts_mend_that():
    lesson = hornbook.show("residual")
    shallow, _, plain, residual = (network["training_error"] for network in lesson.result["networks"])
    assert max(shallow, residual) < 0.15 < 0.4 < plain
    assert "That is degradation" in lesson.text()
