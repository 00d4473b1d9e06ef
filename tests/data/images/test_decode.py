import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from hornbook.data.images.decode import Frame, Unreadable, each, open_picture

COLOUR, GREY = Frame(6, 6, 3), Frame(6, 6, 1)


def png(width, height, depth, kind, rows):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    "name", ["RGB.png", "RGBA.png", "P.png", "P.gif", "CMYK.jpg", "CMYK.tif", "RGB.jpg", "RGB.bmp", "RGB.webp"]
)
def test_a_red_square_however_it_is_saved(name):
    Image.new("RGB", (37, 53), "red").convert(Path(name).stem).save(name)
    np.testing.assert_allclose(COLOUR.fit(Path(name)), np.broadcast_to([255, 0, 0], (6, 6, 3)), atol=2)


def test_sixteen_bits_are_scaled_and_not_clipped():
    Path("rgb.png").write_bytes(png(2, 2, 16, 2, (b"\0" + b"\x80\x80\0\0\xff\xff" * 2) * 2))
    assert COLOUR.fit("rgb.png")[0, 0].tolist() == [128, 0, 255]
    for name in ("grey.png", "grey.tif", "grey.pgm"):
        Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)).save(name)
        assert COLOUR.fit(name)[0, 0].tolist() == [100, 100, 100]


def test_what_is_transparent_is_white():
    Image.new("RGBA", (4, 4), (0, 0, 0, 0)).save("clear.png")
    Image.new("P", (4, 4), 0).save("clear.gif", transparency=0)
    assert GREY.fit("clear.png").min() == GREY.fit("clear.gif").min() == 255


@pytest.mark.parametrize("name", ["turned.jpg", "turned.tif", "turned.png"])
def test_exif_orientation_gives_the_upright_picture_and_its_size(name):
    upright = np.zeros((80, 40), np.uint8)
    upright[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(name, exif=exif)
    np.testing.assert_allclose(open_picture(name), upright, atol=8)
    assert open_picture(name, least=8).info["size"] == (40, 80)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif"])
@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_applied_as_pillow_would_and_only_once(orientation, suffix):
    stored, exif = Image.fromarray(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)), Image.Exif()
    exif[0x0112] = orientation
    stored.save(name := f"turned{suffix}", exif=exif, lossless=True)
    stored.info["exif"] = exif.tobytes()
    for picture in (open_picture(name), open_picture(open_picture(name)), open_picture(stored)):
        np.testing.assert_array_equal(picture, ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("mistyped", [(0x011A, 2, 3, b"72"), (0x0128, 2, 3, b"in"), (0x0213, 4, 1, b"\xff" * 4)])
def test_a_mistyped_exif_tag_does_not_stop_a_picture_from_being_turned(mistyped):
    tags = b"".join(struct.pack(">HHI4s", *tag) for tag in [(0x0112, 3, 1, b"\0\6"), mistyped])
    Image.new("RGB", (8, 4)).save("phone.jpg", exif=b"Exif\0\0MM\0*\0\0\0\x08\0\2" + tags + bytes(4))
    assert open_picture("phone.jpg").size == (4, 8)


def test_arrays_in_every_usual_form_are_the_same_picture():
    picture = np.random.default_rng(0).integers(256, size=(6, 6, 3), dtype=np.uint8)
    tensor = torch.tensor(picture).permute(2, 0, 1)
    for form in (
        picture / 255,
        picture.astype(float),
        picture.tolist(),
        tensor,
        tensor / 255,
        Image.fromarray(picture),
    ):
        np.testing.assert_array_equal(COLOUR.fit(form), picture)
    with pytest.raises(Unreadable, match="leave normalising"):
        COLOUR.fit(picture / 255 - 0.5)


def test_a_crop_keeps_the_centre():
    picture = np.zeros((20, 60), np.uint8)
    picture[5:15, 25:35] = 200
    assert (Frame(4, 4, 1, crop=0.5).fit(picture) == 200).all()


def test_each_fault_is_named_in_its_place():
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    Image.fromarray(noise).save("whole.jpg")
    Path("cut.jpg").write_bytes(Path("whole.jpg").read_bytes()[:1500])
    Path("empty.png").touch()
    Path("vast.png").write_bytes(png(40_000, 40_000, 8, 0, b""))
    cut, whole, empty, vast, gone = each(COLOUR.fit, ["cut.jpg", "whole.jpg", "empty.png", "vast.png", "gone.jpg"])
    assert whole.shape == (6, 6, 3)
    for fault, words in ((cut, "cut short"), (empty, "not a picture"), (vast, "megapixels"), (gone, "No such file")):
        assert words in str(fault)


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 255), st.sampled_from([0, 0.3, 1]))
def test_any_size_fills_the_frame(height, width, level, crop):
    fitted = Frame(9, 7, 3, crop).fit(np.full((height, width), level, np.uint8))
    np.testing.assert_array_equal(fitted, np.full((9, 7, 3), level))
