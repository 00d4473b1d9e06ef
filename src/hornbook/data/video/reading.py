"""A video's frames, one at a time, as a player shows them: upright, with square pixels, and in the colours of sRGB."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter
from PIL import Image

from hornbook.data.notes import Notes
from hornbook.data.video.container import start_of
from hornbook.errors import HornbookError
from hornbook.i18n import tr

_USUAL_RATE = 25  # frames a second, for a file that names none
_MOST_SECONDS_MISSING = 0.5  # A file that ends earlier than this before its declared end was cut short.
_MOST_STRETCH = 4  # No camera's pixels are further from square.
_HIGH_DYNAMIC_RANGE = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)


class TimedFrame(NamedTuple):
    """One frame. It is counted from 0, and is shown from `seconds` on, for `duration` seconds."""

    number: int
    seconds: float
    duration: float
    image: Image.Image


class VideoReader:
    """It gives the `TimedFrame`s of an open file, once.

    Attributes:
        rate: The nominal number of frames a second. The times of the frames need not follow it.
        seconds: The length that the file declares, or 0.
        notes: What was wrong with frames that could still be shown.
    """

    def __init__(self, container: InputContainer, path: Path) -> None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise HornbookError(tr("{path} has no frames that can be read. Save it as MP4.", path=path))
        stream.codec_context.thread_type = "AUTO"
        self.container = container
        self.stream = stream
        self.path = path
        self.rate = stream.guessed_rate or _USUAL_RATE
        self.seconds = (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg scales the duration to what is left of the file, but not this.
            self.seconds = float(stream.frames * (stream.time_base or 0))
        self.notes = Notes()
        self._reformatter = VideoReformatter()

    def __iter__(self) -> Iterator[TimedFrame]:
        start = start_of(self.container)
        last: TimedFrame | None = None
        turns: list[Image.Transpose] = []
        patched = 0
        try:
            for number, frame in enumerate(self._decoded()):
                if last is None:
                    turns = _turns_to_upright(frame)
                time_base = frame.time_base or 0
                seconds = max(float((frame.best_effort_timestamp or 0) * time_base) - start, 0.0)
                if last and seconds <= last.seconds:  # The clock is missing, or starts again where files were joined.
                    seconds = last.seconds + last.duration
                duration = float(frame.duration * time_base or 1 / self.rate)
                last = TimedFrame(number, seconds, duration, self._as_shown(frame, turns))
                patched += frame.is_corrupt
                yield last
        except (av.FFmpegError, EOFError) as error:
            seconds = last.seconds if last else 0.0
            raise HornbookError(
                tr(
                    "{path} is damaged or cut short after {seconds:.1f} seconds. Copy it again.",
                    path=self.path,
                    seconds=seconds,
                )
            ) from error
        if last is None:
            raise HornbookError(tr("{path} has no frames that can be read. Save it as MP4.", path=self.path))
        if patched:
            self.notes.say(
                tr(
                    "{path}: damage in {count:,} of its frames was filled in, as a player would fill it in.",
                    path=self.path,
                    count=patched,
                )
            )

    def _decoded(self) -> Iterator[av.VideoFrame]:
        """A recording of a stream may begin between two key frames, with packets that cannot be decoded."""
        has_begun = False
        end = 0.0
        for packet in self.container.demux():
            if packet.dts is not None or packet.pts is not None:
                ticks = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
                end = max(end, float(ticks * packet.time_base))
            if packet.stream is self.stream:
                has_begun |= packet.is_keyframe
                try:
                    yield from self.stream.decode(packet)
                except av.InvalidDataError:
                    if has_begun:
                        raise
        if end < self.seconds - _MOST_SECONDS_MISSING:
            raise EOFError

    def _as_shown(self, frame: av.VideoFrame, turns: list[Image.Transpose]) -> Image.Image:
        stretch = self.stream.sample_aspect_ratio or 1
        width = max(round(frame.width * stretch), 1) if 1 / _MOST_STRETCH < stretch < _MOST_STRETCH else frame.width
        is_hdr = frame.color_trc in _HIGH_DYNAMIC_RANGE
        rgb = self._reformatter.reformat(
            frame,
            width=width,
            format="rgb24",
            dst_color_trc=ColorTrc.BT709 if is_hdr else None,
            dst_color_primaries=ColorPrimaries.BT709 if is_hdr else None,
        )
        image = Image.fromarray(rgb.to_ndarray())
        for turn in turns:
            image = image.transpose(turn)
        return image


def _turns_to_upright(frame: av.VideoFrame) -> list[Image.Transpose]:
    """A phone stores frames as its sensor lies, with a matrix that shows (x, y) at (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_sideways = abs(b) > abs(a)
    across, down = (c, b) if is_sideways else (a, d)
    is_needed = {
        Image.Transpose.TRANSPOSE: is_sideways,
        Image.Transpose.FLIP_LEFT_RIGHT: across < 0,
        Image.Transpose.FLIP_TOP_BOTTOM: down < 0,
    }
    return [turn for turn in is_needed if is_needed[turn]]
