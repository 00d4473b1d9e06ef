"""Opening a video's file, and nothing else.

FFmpeg tells a format from the content, whatever the suffix. Some formats are only lists of other files or addresses,
such as HLS playlists and concat scripts, and it would open those from C, unseen by `web/confinement.py`. So it may use
only the formats that hold their own frames. MP4 can refer to tracks in other files too, but `enable_drefs` is off.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer

from hornbook.errors import HornbookError
from hornbook.files import opening
from hornbook.i18n import tr

_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,flv,ogg,mpegts,mpeg",
    "protocol_whitelist": "file",
    "enable_drefs": "0",
}
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)  # only MP4 has enable_drefs

# PyAV 19 reads tags in any encoding unasked, and has lost this option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}


def url_of(path: Path) -> str:
    """The protocol is named, so that FFmpeg takes no part of the path for one."""
    return f"file:{opening(path)}"


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    """Open a file to read its streams. Its tags may be in any encoding."""
    try:
        container = av.open(url_of(path), "r", container_options=_OPTIONS, **_ANY_TAGS)
    except (PermissionError, IsADirectoryError) as error:
        raise HornbookError(tr("Cannot read {path}: {strerror}.", path=path, strerror=error.strerror)) from error
    except av.FFmpegError as error:
        raise HornbookError(
            tr("{path} is damaged, or is not a video. Copy it again, or save it as MP4.", path=path)
        ) from error
    with container:
        yield container


def start_of(container: InputContainer) -> float:
    """The time in seconds at which the file's own clock starts. It is seldom 0 in a recording of a stream."""
    return (container.start_time or 0) / av.time_base
