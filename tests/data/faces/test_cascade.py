import shutil
import threading
from pathlib import Path

import pytest
from PIL import Image

from hornbook import HornbookError
from hornbook.data.faces import cascade


def test_an_opencv_without_cascades_is_named_with_its_cure(monkeypatch):
    monkeypatch.delattr(pytest.importorskip("cv2"), "CascadeClassifier")
    monkeypatch.setattr(cascade, "_thread_local", threading.local())
    with pytest.raises(HornbookError, match="opencv-contrib-python-headless"):
        cascade.detect_faces(Image.new("RGB", (32, 32)))


def test_a_face_is_found_with_opencv_installed_under_a_chinese_name(monkeypatch):
    from matplotlib import cbook

    data = pytest.importorskip("cv2").data
    Path("张三").mkdir()
    shutil.copy(Path(data.haarcascades, "haarcascade_frontalface_alt2.xml"), "张三")
    monkeypatch.setattr(data, "haarcascades", str(Path("张三").absolute()))
    monkeypatch.setattr(cascade, "_thread_local", threading.local())
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        [(left, top, right, bottom)] = cascade.detect_faces(Image.open(file).reduce(4))
    assert left < 65 < right
    assert top < 55 < bottom
