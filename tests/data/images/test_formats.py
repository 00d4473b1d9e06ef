"""Pictures with more bits, bands or pages than a photo has, and a phone's."""

import base64
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from hornbook.data.images.captions import read_captioned
from hornbook.data.images.decode import Frame, Unreadable, measure, open_picture
from hornbook.data.images.pictures import Pictures
from hornbook.data.images.reader import read_pictures
from hornbook.data.images.tiff import pages, stem_of
from hornbook.data.images.unlabelled import Unlabelled

# Generated with libheif, and stored on its side as a phone does: upright it is 64 x 96, and white at the top left.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAaFtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAADRpbG9jAAAA"
    "AERAAAIAAQAAAAABxQABAAAAAAAAAB0AAgAAAAAB4gABAAAAAAAAACQAAAA4aWluZgAAAAAAAgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZl"
    "AgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAAA4GlwcnAAAADAaXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH/"
    "/wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAAAwAeoDCBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNj"
    "b2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABgAAAAQAAAABBwaXhpAAAAAAMICAgAAAAJaXJvdAMAAAAYaXBtYQAAAAAAAAABAAEFgQIDBIUA"
    "AAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAAEltZGF0AAAAGSgBr1j4gZJf//rn66G0z/ynv1Id3XRCoGAAAAAGRXhpZgAATU0AKgAAAAgAAQES"
    "AAMAAAABAAYAAAAAAAA="
)
RAMP = np.arange(256).reshape(16, 16)
COLOURS = np.dstack([RAMP, RAMP.T, 255 - RAMP]).astype(np.uint8)


def write(name, values, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    if name.endswith(".png"):
        Path(name).write_bytes(imagecodecs.png_encode(np.ascontiguousarray(values)))
    else:
        usual = {"photometric": "rgb"} if values.shape[-1] == 3 else {}
        tifffile.imwrite(name, values, **usual | options)
    return Path(name)


def as_trained_on(sources):
    pictures = Pictures("set", sources, [""] * len(sources), [""] * len(sources))
    survey = pictures.survey()
    return pictures.decoded(Frame(16, 16, survey.channels).with_schema(survey.schema)).pixels[:], survey


def levels(name):
    return [np.asarray(open_picture(page)).mean() for _, page in pages(name, Path(name))]


@pytest.mark.parametrize(
    ("name", "dtype", "black", "step"),
    [
        ("a.png", "u2", 7200, 1),
        ("a.tif", "u2", 0, 16),
        ("a.tif", ">u2", 7200, 1),
        ("a.tif", "i2", -1000, 4),
        ("a.tif", "u4", 3_000_000_000, 1),
        ("a.tif", "f4", 0.11, 1e-5),
        ("a.tif", "f8", -3.5, 0.25),
    ],
)
@pytest.mark.parametrize("picture", [RAMP[..., None], COLOURS], ids=["grey", "colour"])
def test_a_narrow_range_gives_the_picture_of_eight_bits(name, dtype, black, step, picture):
    values = (black + step * picture.squeeze().astype(float)).astype(dtype)
    pixels, _ = as_trained_on([write(name, values)])
    np.testing.assert_array_equal(pixels[0], picture)


@pytest.mark.parametrize("whole", [False, True])
def test_one_range_keeps_a_darker_picture_darker(whole):
    values = np.stack([1000 + RAMP // 2, 1128 + RAMP // 2]).astype(np.uint16)[..., None]
    pixels, survey = as_trained_on(values if whole else list(values))
    assert survey.intensity == (1000, 1255)
    np.testing.assert_array_equal(pixels, values - 1000)


def test_pictures_that_differ_only_in_brightness_are_not_confused_in_the_cache():
    frame = Frame(16, 16, 1, intensity=(1000, 1255))
    for black in (1000, 1100):
        pictures = Pictures("set", [(black + RAMP // 2).astype(np.uint16)], [""], [""])
        assert pictures.decoded(frame).pixels[:].min() == black - 1000


@pytest.mark.parametrize("odd", [-9999, 65535, np.nan, np.inf, -3.4e38])
def test_a_code_for_no_data_and_a_hot_pixel_do_not_flatten_the_rest(odd):
    values = (500 + RAMP).astype(np.float32)
    values[:3, :3] = odd
    values[8, 8] = 40_000
    pixels, _ = as_trained_on([write("a.tif", values)])
    assert len(np.unique(pixels[0, 4:])) > 90


def test_the_full_scale_is_kept_where_pictures_fill_it_or_have_only_eight_bits():
    for values in (RAMP * 250, RAMP // 8 * 257):
        assert as_trained_on([write("a.png", values.astype(np.uint16))])[1].schema == {}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_pictures_are_set_upright_as_others_are(orientation):
    tag = [(274, "H", 1, orientation)]
    plain = write("plain.tif", COLOURS[:9], extratags=tag)
    deep = write("deep.tif", COLOURS[:9].astype(np.uint16) * 257, extratags=tag)
    np.testing.assert_array_equal(open_picture(deep), open_picture(plain))
    assert measure(deep) == measure(plain)


@pytest.mark.parametrize(
    ("name", "bands", "options"),
    [
        ("a.png", [5], {}),
        ("a.tif", [5], {}),
        ("a.tif", [0], {}),
        ("a.tif", [RAMP], {"compression": "lzw"}),  # infrared that here and there is as bright as can be
        ("a.tif", [RAMP], {"photometric": "rgb", "extrasamples": ["assocalpha"]}),
        ("a.tif", [RAMP, 7, 9], {"photometric": "minisblack", "planarconfig": "contig"}),
    ],
)
def test_a_further_band_is_no_transparency(name, bands, options):
    values = np.dstack([COLOURS, *(np.broadcast_to(band, (16, 16)) for band in bands)]).astype(np.uint8)
    np.testing.assert_array_equal(open_picture(write(name, values, **options)), COLOURS)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_true_transparency_is_still_white(name, scale):
    values = np.dstack([COLOURS, np.where(RAMP < 200, 0, 255).astype(np.uint8)]) * scale
    np.testing.assert_array_equal(open_picture(write(name, values)), np.where(RAMP[..., None] < 200, 255, COLOURS))


def test_each_page_is_a_picture_wherever_pictures_are_listed():
    stack = np.stack([np.full((8, 8), level, np.uint8) for level in (10, 20)])
    for name in ("set/a/x.tif", "set/b/y.tif"):
        write(name, stack, photometric="minisblack")
    Path("labels.csv").write_text("file,label\nset/a/x.tif,a\nset/b/y.tif,b\n")
    Path("captions.txt").write_text("x.tif\tone\ny.tif\ttwo\n")
    for source in ("set", "labels.csv"):
        decoded = read_pictures(source).decoded(Frame(8, 8, 1))
        assert (decoded.labels, decoded.pixels[:, 0, 0, 0].tolist()) == (["a", "a", "b", "b"], [10, 20, 10, 20])
    assert read_captioned("captions.txt").captions == [["one"], ["one"], ["two"], ["two"]]
    found = Unlabelled.find(["set/a/x.tif"])
    assert (list(map(stem_of, found.names)), found.one_each) == (["x-page-1", "x-page-2"], False)


@pytest.mark.parametrize("marked", [0, 1])
def test_thumbnails_and_pyramids_are_not_pages(marked):
    with tifffile.TiffWriter("slide.tif") as tiff:
        for values in (RAMP, 255 - RAMP):
            large = values.repeat(4, 0).repeat(4, 1).astype(np.uint8)
            tiff.write(large)
            tiff.write(large[::2, ::2], subfiletype=marked)
            tiff.write(large[::4, ::4], subfiletype=marked)
        tiff.write(np.uint8(RAMP.T // 2))  # small, but another picture
    assert levels("slide.tif") == [127.5, 127.5, 63.5]


def test_a_thumbnail_that_comes_first_is_passed_over():
    with tifffile.TiffWriter("a.tif") as tiff:
        tiff.write(COLOURS[::4, ::4], subfiletype=1)
        tiff.write(COLOURS)
    np.testing.assert_array_equal(open_picture("a.tif"), COLOURS)
    assert measure("a.tif")[0] == (16, 16)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_microscopes_channels_are_one_picture(kind):
    planes = np.moveaxis(np.stack([COLOURS, COLOURS // 2]), 3, 1)
    write("a.tif", planes, photometric="minisblack", metadata={"axes": "ZCYX"}, **{kind: True})
    np.testing.assert_array_equal([open_picture(page) for _, page in pages("", Path("a.tif"))], [COLOURS, COLOURS // 2])


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("L", "tiff_lzw"), ("P", None), ("RGB", "jpeg"), ("CMYK", None), ("YCbCr", None), ("LAB", None)],
)
def test_a_page_is_read_as_pillow_reads_it(mode, compression):
    first, second = (Image.fromarray(values).convert(mode) for values in (COLOURS // 2, COLOURS))
    first.save("a.tif", save_all=True, append_images=[second], compression=compression)
    second.save("alone.tif", compression=compression)
    page = pages("", Path("a.tif"))[1][1]
    np.testing.assert_allclose(open_picture(page).convert("RGB"), open_picture("alone.tif").convert("RGB"), atol=2)


def test_a_stack_that_is_cut_short_names_the_cause():
    write("a.tif", np.stack([RAMP] * 5).astype(np.uint16))
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:900])
    with pytest.raises(Unreadable, match="cut short"):
        levels("a.tif")


@pytest.mark.parametrize("name", ["phone.HEIC", "renamed.jpg"])
def test_heic_is_upright_as_the_phone_showed_it(name):
    Path(name).write_bytes(HEIC)
    upright = np.zeros((96, 64), np.uint8)
    upright[:32, :32] = 255
    np.testing.assert_allclose(open_picture(name).convert("L"), upright, atol=16)
    assert measure(name) == ((64, 96), 1)
    Path(name).write_bytes(HEIC[:-40])
    with pytest.raises(Unreadable):
        open_picture(name)
