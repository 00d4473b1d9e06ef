"""Writing the one kind of video that every player and browser opens: H.264 in 4:2:0 and AAC, in an MP4 file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import TypeAlias

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageOps

from hornbook.data.video.container import open_container, start_of, url_of
from hornbook.data.video.reading import TimedFrame, VideoReader
from hornbook.files import replacing

Packets: TypeAlias = "Iterator[av.Packet[av.AudioStream]]"

_TICKS_A_SECOND = 90_000
_QUALITY = {"crf": "20", "preset": "veryfast"}
_BT709_MATRIX = 1  # as H.273 numbers it


@contextmanager
def writing_copy(original: VideoReader, path: Path) -> Iterator["VideoWriter"]:
    """Write a video with other pictures, but with the sound of the `original`. The file appears whole or not at all."""
    index_first = {"movflags": "+faststart"}  # so that a browser can play it before it has all arrived
    with (
        replacing(path) as partial,
        open_container(original.path) as with_sound,
        av.open(url_of(partial), "w", format="mp4", container_options=index_first) as container,
    ):
        writer = VideoWriter(container, original.rate, with_sound)
        yield writer
        writer.finish()


class VideoWriter:
    """Each frame keeps its own time, so a variable frame rate stays in step with the sound."""

    def __init__(self, container: OutputContainer, rate: Fraction | int, with_sound: InputContainer) -> None:
        self._container = container
        self._stream = container.add_stream("libx264", rate, _QUALITY, time_base=Fraction(1, _TICKS_A_SECOND))
        encoder = self._stream.codec_context
        encoder.thread_type = "AUTO"
        encoder.max_b_frames = 0  # With reordered frames, MP4 would get the length of a variable rate wrong.
        encoder.colorspace = _BT709_MATRIX
        encoder.color_primaries = ColorPrimaries.BT709
        encoder.color_trc = ColorTrc.BT709
        encoder.color_range = ColorRange.MPEG
        self._soundtrack = _Soundtrack(with_sound, container) if _sound_of(with_sound) else None
        self._reformatter = VideoReformatter()
        self._size: tuple[int, int] | None = None
        self._last_tick = -1

    def write(self, frame: TimedFrame) -> None:
        """Add the next frame."""
        rgb = av.VideoFrame.from_ndarray(self._pixels(frame.image), "rgb24")
        yuv = self._reformatter.reformat(
            rgb, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
        )
        self._last_tick = max(round(frame.seconds * _TICKS_A_SECOND), self._last_tick + 1)
        yuv.time_base = Fraction(1, _TICKS_A_SECOND)
        yuv.pts = self._last_tick
        yuv.duration = round(frame.duration * _TICKS_A_SECOND)
        self._container.mux(self._stream.encode(yuv))
        if self._soundtrack:
            self._soundtrack.copy_until(frame.seconds)

    def _pixels(self, image: Image.Image) -> np.ndarray:
        """The first frame fixes the size. 4:2:0 needs even sides, so an odd one has its last line twice."""
        if self._size is None:
            self._size = image.size
            self._stream.codec_context.width = image.width + image.width % 2
            self._stream.codec_context.height = image.height + image.height % 2
        if image.size != self._size:
            image = ImageOps.pad(image, self._size)
        return np.pad(np.asarray(image), [(0, image.height % 2), (0, image.width % 2), (0, 0)], "edge")

    def finish(self) -> None:
        """Write what the encoders still hold, and the rest of the sound."""
        self._container.mux(self._stream.encode())
        if self._soundtrack:
            self._soundtrack.copy_until(math.inf)


def _sound_of(container: InputContainer) -> av.AudioStream | None:
    """The first track that FFmpeg knows. A phone may add one of spatial sound, which it does not."""
    return next(
        (stream for stream in container.streams.audio if stream.codec_context and stream.codec_context.rate), None
    )


class _Soundtrack:
    """AAC is copied as it is. Any other sound is encoded as AAC."""

    def __init__(self, source: InputContainer, target: OutputContainer) -> None:
        sound = _sound_of(source)
        assert sound is not None
        self._target = target
        self._seconds = -math.inf
        packets = _from_zero(source.demux(sound), start_of(source))
        if sound.codec_context.name == "aac":
            self._stream = target.add_stream_from_template(sound)
            self._packets = packets
        else:
            self._stream = target.add_stream("aac", 48_000, layout="stereo", bit_rate=160_000)
            self._packets = self._encoded(packets)

    def _encoded(self, packets: Packets) -> Packets:
        for packet in packets:
            with suppress(av.InvalidDataError):  # A player, too, leaves a moment's silence.
                for frame in packet.decode():
                    yield from self._stream.encode(frame)
        yield from self._stream.encode()

    def copy_until(self, seconds: float) -> None:
        """Write the sound up to this time. MP4 takes no packet that is earlier than the last."""
        while self._seconds <= seconds and (packet := next(self._packets, None)) is not None:
            time = float((packet.dts or 0) * packet.time_base)
            if time > self._seconds:
                self._seconds = time
                packet.stream = self._stream
                self._target.mux(packet)


def _from_zero(packets: Packets, start: float) -> Packets:
    """The packets, on a clock that is 0 at `start`, as that of the frames is."""
    for packet in packets:
        if packet.pts is not None:
            packet.pts = packet.dts = packet.pts - round(start / packet.time_base)
            yield packet
