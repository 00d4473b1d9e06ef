import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import hornbook
from hornbook.data.annotations.dataset import AnnotatedImage, Annotation
from hornbook.data.annotations.shapes import sample_shapes
from hornbook.engine.descent import Descent
from hornbook.tasks.regions import proposals
from hornbook.tasks.regions.proposals import ProposalSearch
from hornbook.tasks.regions.selective_search import class_balanced_items

pytestmark = pytest.mark.usefixtures("blank_plots")

QUICK = {"size": "tiny", "checks": 1, "proposals": 12, "mirror": True, "quiet": True}


@pytest.fixture
def searches(monkeypatch, tmp_path):
    """Grows by one with each search, under an empty cache."""
    calls, search = [], proposals.selective_search
    monkeypatch.setenv("HORNBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(proposals, "selective_search", lambda *given: calls.append(1) or search(*given))
    return calls


def test_the_cache_goes_by_content_and_settings_and_outlives_damage(searches, tmp_path):
    picture, search = sample_shapes(1).images[0].source[None], ProposalSearch(64, 50)
    first = search(picture, cached=True)
    torch.testing.assert_close(search(picture.copy(), cached=True), first)
    assert len(searches) == 1
    next((tmp_path / "cache" / "proposals").iterdir()).write_bytes(b"")
    torch.testing.assert_close(search(picture, cached=True), first)
    search(255 - picture, cached=True)
    replace(search, side=32)(picture, cached=True)
    search(picture)
    assert len(searches) == 5


def test_a_cache_that_cannot_be_written_costs_only_time(searches, tmp_path):
    (tmp_path / "cache").write_text("a file, and not a folder")
    assert len(ProposalSearch(64, 50)(sample_shapes(1).images[0].source[None], cached=True)[0]) > 1


def test_the_svms_pictures_cover_even_a_rare_class():
    labels = [["common"]] * 40 + [[]] * 5 + [["common", "rare"]]
    images = [AnnotatedImage("", None, 9, 9, [Annotation(label, (0, 0, 5, 5)) for label in own]) for own in labels]
    assert class_balanced_items(images, 1) == [45]
    assert sorted(class_balanced_items(images, 99)) == list(range(46))


def test_a_run_with_svms_resumes_to_the_weights_of_an_unbroken_one(monkeypatch):
    data, step = sample_shapes(10), Descent.step
    whole = hornbook.train("sppnet", data, steps=6, search_size=32, **QUICK)

    def stopping(self, number, progress):
        if number == 4:
            raise KeyboardInterrupt
        return step(self, number, progress)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Descent, "step", stopping)
        hornbook.train("sppnet", data, steps=6, search_size=32, out="stopped", **QUICK)
    np.testing.assert_equal(hornbook.resume("stopped", data=data, quiet=True).task.weights(), whole.task.weights())


def test_only_selective_search_needs_opencv(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert '"opencv-contrib-python-headless' in cli("train", "fast-rcnn").error
    assert hornbook.train("faster-rcnn", sample_shapes(5), steps=1, **QUICK).record.status == "finished"
