"""`predict` on videos. They are generated with PyAV, and what is written is read back with OpenCV or with PyAV."""

import csv
import json
import os
import shutil
import weakref
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image

import hornbook
from hornbook.data.video.container import open_container
from hornbook.data.video.reading import VideoReader
from hornbook.errors import HornbookError
from hornbook.web.confinement import confined

RUNS = Path(__file__).parent / "format-1"
BLOCKS = np.random.default_rng(0).integers(40, 216, size=(3, 4, 3), dtype=np.uint8)


def scene(width=64, height=48, shift=0):
    return np.asarray(Image.fromarray(np.roll(BLOCKS, shift, 1)).resize((width, height), Image.Resampling.BILINEAR))


def film(name, times=(0, 100, 200), size=(64, 48), codec="libx264", sound=None, prepare=None, **options):
    """The frames are shown at `times`, in milliseconds. The sound is silence, and after 0.5 s a tone."""
    with av.open(f"file:{Path(name).absolute()}", "w", container_options=options) as container:
        stream = container.add_stream(codec, 25, width=size[0], height=size[1], time_base=Fraction(1, 1000))
        stream.bit_rate = 2_000_000
        stream.codec_context.max_b_frames = 0
        if prepare:
            prepare(stream)
        track = sound and container.add_stream(sound, 48_000, layout="mono")
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(scene(*size, number), "rgb24")
            frame.time_base = Fraction(1, 1000)
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if track:
            ticks = np.arange(48_000)
            tone = av.AudioFrame.from_ndarray(
                (np.sin(ticks / 9) * (ticks > 24_000) / 2).astype("f")[None], "flt", "mono"
            )
            tone.rate = 48_000
            tone.time_base = Fraction(1, 48_000)
            tone.pts = 48 * times[0]
            container.mux([*track.encode(tone), *track.encode()])
    return Path(name)


def frames_of(path):
    with open_container(Path(path)) as container:
        return list(VideoReader(container, Path(path)))


def first_frame_by_opencv(path):
    is_read, bgr = cv2.VideoCapture(str(path)).read()
    assert is_read
    return bgr[..., ::-1]


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.fixture(scope="module")
def classifier():
    return hornbook.load(RUNS / "resnet")


@pytest.mark.parametrize("model", ["resnet", "yolov2", "mask-rcnn", "fcn", "cpm", "face-classify", "face-align"])
def test_each_frame_is_predicted_as_a_picture_and_drawn_on(model, monkeypatch):
    monkeypatch.setattr("hornbook.verbs.predict_video._MOST_FRAMES_A_BATCH", 2)
    run = hornbook.load(RUNS / model)
    if "most_boxes" in run.settings:
        run.adjust(confidence=0.001, most_boxes=3)
    frames = frames_of(film("猫 100%d.mp4"))
    as_pictures = run.predictions([frame.image for frame in frames]).rows()
    rows = run.predictions(["猫 100%d.mp4"], out="结果").rows()

    assert [(row["input"], row["frame"], row["seconds"]) for row in rows] == [
        ("猫 100%d.mp4", number, number / 10) for number in range(3)
    ]
    for row, expected in zip(rows, as_pictures, strict=True):
        if isinstance(row["prediction"], list):
            boxes = [[found["box"] for found in each["prediction"]] for each in (row, expected)]
            np.testing.assert_allclose(*boxes, atol=0.01)
        else:
            assert row["prediction"] == expected["prediction"]
    assert json.loads(Path("结果/results.json").read_text("utf-8")) == rows
    lines = list(csv.DictReader(Path("结果/results.csv").read_text("utf-8-sig").splitlines()))
    assert {line["frame"] for line in lines} == {"0", "1", "2"}
    assert len(lines) == sum(len(row["prediction"]) if isinstance(row["prediction"], list) else 1 for row in rows)
    for drawn, frame in zip(frames_of("结果/猫 100%d.mp4"), frames, strict=True):
        assert np.abs(np.asarray(drawn.image, int) - np.asarray(frame.image)).max() > 40


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phones_video_is_set_upright(degrees, mirrored):
    film("phone.mov", [0], prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored))
    expected = np.rot90(scene(), degrees // 90)
    (frame,) = frames_of("phone.mov")
    assert difference(frame.image, expected[:, ::-1] if mirrored else expected) < 4
    if not mirrored:
        assert difference(frame.image, first_frame_by_opencv("phone.mov")) < 2


@pytest.mark.slow
def test_high_dynamic_range_is_brought_to_the_ordinary_range():
    """BT.2408 puts white paper at 58% of PQ's scale, which would look grey if it were read as it stands."""

    def as_pq(stream):
        stream.codec_context.color_trc = ColorTrc.SMPTE2084
        stream.codec_context.color_primaries = ColorPrimaries.BT2020

    film("hdr.mov", [0], prepare=as_pq)
    stored = scene().min(2)
    assert np.asarray(frames_of("hdr.mov")[0].image).max(2)[stored > 0.58 * 255].min() > 0.8 * 255


def test_pixels_that_are_not_square_are_stretched():
    film("tape.mp4", [0], prepare=lambda stream: setattr(stream.codec_context, "sample_aspect_ratio", Fraction(3, 2)))
    assert frames_of("tape.mp4")[0].image.size == (96, 48)


@pytest.mark.parametrize(
    ("name", "codec", "sound", "size"),
    [
        ("in.mp4", "libx264", "aac", (64, 48)),
        ("in.ts", "libx264", "aac", (64, 48)),
        ("in.webm", "libvpx", "libopus", (65, 47)),
        ("in.mkv", "mpeg4", "mp3", (64, 48)),
        ("in.mov", "mpeg4", "pcm_s16le", (64, 48)),
    ],
)
def test_the_copy_keeps_the_times_the_colours_and_the_sound(classifier, name, codec, sound, size):
    start = 5000 if name == "in.ts" else 0
    film(name, [start + time for time in (0, 40, 300, 340, 900)], size, codec, sound)
    seconds = classifier.predictions([name], out="out.mp4").columns["seconds"]
    np.testing.assert_allclose(np.subtract(seconds, seconds[0]), [0, 0.04, 0.3, 0.34, 0.9], atol=0.002)
    np.testing.assert_allclose([frame.seconds for frame in frames_of("out.mp4")], seconds, atol=0.002)

    written = first_frame_by_opencv("out.mp4")
    assert written.shape == (48, size[0] + size[0] % 2, 3)
    assert difference(written[24 : size[1], : size[0]], scene(*size)[24:]) < 5  # below the caption
    content = Path("out.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open("out.mp4") as container:
        video, audio = container.streams
        assert (video.codec_context.name, video.pix_fmt, audio.codec_context.name) == ("h264", "yuv420p", "aac")
        loud = [frame.time for frame in container.decode(audio) if np.abs(frame.to_ndarray()).max() > 0.2]
    assert (loud[0] - seconds[0], loud[-1] - seconds[0]) == pytest.approx((0.5, 1), abs=0.04)


def test_joined_recordings_of_two_sizes_play_one_after_the_other(classifier):
    parts = [film("a.ts", (0, 40, 80)), film("b.ts", (0, 40, 80), (32, 48))]
    Path("joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    classifier.predict("joined.ts", out="out.mp4")
    frames = frames_of("out.mp4")
    assert [frame.image.size for frame in frames] == [(64, 48)] * 6
    np.testing.assert_allclose([frame.seconds for frame in frames], np.arange(6) * 0.04, atol=0.002)


def test_only_a_few_batches_of_frames_are_held(classifier, monkeypatch):
    monkeypatch.setattr("hornbook.verbs.predict_video._PIXELS_A_BATCH", 3 * 64 * 48)
    seen = []
    held = []

    def annotate(image, rows):
        seen.append(weakref.ref(image))
        held.append(sum(each() is not None for each in seen))
        return image

    monkeypatch.setattr(classifier.task, "annotate", annotate)
    assert len(classifier.predict(film("long.mp4", range(0, 800, 40)), out="out.mp4")) == 20
    assert max(held) <= 6


@pytest.mark.parametrize(
    ("name", "options"),
    [("in.mp4", {}), ("in.mp4", {"movflags": "faststart"}), ("in.mkv", {}), ("in.avi", {})],
    ids=str,
)
@pytest.mark.parametrize("kept", [0, 0.3])
def test_a_video_that_was_cut_short_is_refused_and_nothing_is_written(classifier, name, options, kept):
    content = film(name, range(0, 6000, 400), codec="mpeg4", **options).read_bytes()
    Path(name).write_bytes(content[: int(kept * len(content))])
    Path("out.mp4").write_text("an earlier result")
    with pytest.raises(HornbookError, match=f"{name} is damaged"):
        classifier.predict(name, out="out.mp4")
    assert Path("out.mp4").read_text() == "an earlier result"
    assert {path.name for path in Path().iterdir()} == {name, "out.mp4"}


def test_what_cannot_be_done_is_refused_before_any_work(cli):
    before = film("in.mp4").read_bytes()
    shutil.copy("in.mp4", "other.mp4")
    Image.fromarray(scene()).save("cat.png")
    for arguments, message in [
        (["in.mp4", "--out", "./in.mp4"], "would overwrite"),
        (["in.mp4", "--out", "."], "is taken"),
        (["in.mp4", "--out", "out.avi"], "or an .mp4 for one video"),
        (["in.mp4", "other.mp4", "--out", "out.mp4"], "or an .mp4 for one video"),
        (["in.mp4", "cat.png"], "either videos or pictures"),
        (["missing.mp4"], "no such file"),
    ]:
        assert message in cli("predict", RUNS / "resnet", *arguments).error
    assert Path("in.mp4").read_bytes() == before
    assert cli("predict", RUNS / "resnet", "in.mp4", "other.mp4", "--out", "out.csv", "--json").json["count"] == 6


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "hls"],
)
def test_a_playlist_cannot_lead_to_another_file(classifier, script):
    film("other.ts")
    Path("list.mp4").write_text(script)
    with av.open(shutil.copy("list.mp4", "list.m3u8")) as unguarded:
        assert next(unguarded.decode(video=0)).width == 64
    with pytest.raises(HornbookError, match="is not a video"):
        classifier.predict("list.mp4")
    with pytest.raises(HornbookError, match="is not a video"):
        frames_of("list.m3u8")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no colon in a name")
def test_a_name_is_never_taken_for_a_protocol(classifier):
    film("a.mp4", [0])
    with pytest.raises(HornbookError, match="no such file"):
        classifier.predict("concat:a.mp4")
    film("concat:a.mp4", [0, 40])
    assert len(classifier.predict("concat:a.mp4", out="cache:b.mp4")) == len(frames_of("cache:b.mp4")) == 2


def test_a_confined_process_reads_no_video_outside_its_folder(classifier):
    film("outside.mp4")
    Path("work").mkdir()
    with confined(Path("work")), pytest.raises(HornbookError, match="outside the working folder"):
        classifier.predict("outside.mp4")


def test_enrolled_faces_are_named_in_a_video():
    faces = hornbook.Faces(RUNS / "face-verify", detector="none")
    faces.enrol("小明", frames_of(film("door.mp4"))[1].image)
    rows = faces.identify("door.mp4", out="named.mp4")
    assert [row["frame"] for row in rows] == [0, 1, 2]
    assert rows[1]["similarity"] == pytest.approx(1, abs=1e-3)
    assert len(frames_of("named.mp4")) == 3


def test_a_tag_in_gbk_does_not_stop_the_reading():
    film("tagged.mp4", prepare=lambda stream: stream.container.metadata.update(title="TITLE!"))
    content = Path("tagged.mp4").read_bytes()
    assert content.count(b"TITLE!") == 1
    Path("tagged.mp4").write_bytes(content.replace(b"TITLE!", "我的猫".encode("gbk")))
    with open_container(Path("tagged.mp4")) as container:
        assert len(list(container.decode(video=0))) == 3
