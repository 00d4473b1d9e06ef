"""`predict` on videos: the frames go through the model in batches, and each is drawn on and written at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hornbook.activity import doing
from hornbook.data.folders import existing
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.video import is_video
from hornbook.errors import HornbookError, require
from hornbook.files import require_empty
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions, Table
from hornbook.tasks.common.task import Annotates
from hornbook.tasks.images.drawing import unique_stems

if TYPE_CHECKING:
    from hornbook.data.video.reading import TimedFrame

Predict = Callable[[list[Any]], Predictions]

_PIXELS_A_BATCH = 1 << 24  # about 8 frames of 1080p
_MOST_FRAMES_A_BATCH = 128
_TABLES = (".csv", ".json")


@dataclass
class VideoPredictions(Predictions):
    """The rows that pictures would have, each with its `frame` and its time in `seconds`. No pixels are kept."""

    header: Sequence[str] = ()
    lines: list[Sequence[object]] = field(default_factory=list)

    def extend(self, batch: Predictions) -> None:
        """Add the predictions of some frames."""
        rows = batch.rows()
        for name in batch.columns:
            self.columns.setdefault(name, []).extend(row[name] for row in rows)
        self.header, lines = batch.table()
        self.lines += lines
        self.notes += batch.notes

    def table(self) -> Table:
        return Table(self.header, self.lines)


def predict_videos(inputs: Sequence[Any], predict: Predict, task: Annotates, out: Path | None) -> VideoPredictions:
    """Apply a model of pictures to every frame of some videos.

    Args:
        inputs: The paths of the videos.
        predict: It is applied to each batch of frames.
        task: It draws the predictions.
        out: An .mp4 file for the annotated video, a .csv or .json file for the table, or a folder for all of them.
    """
    if not all(map(is_video, inputs)):
        raise HornbookError(tr("Give either videos or pictures, and not both."))
    paths = [existing(source) for source in inputs]
    copies, tables = _destinations(paths, out)
    require("av", "video")
    result = VideoPredictions({}, one_each=False)
    for path, copy in zip(paths, copies, strict=True):
        _predict_video(path, predict, task, copy, result)
    for table in tables:
        result.save(table)
    return result


def _destinations(videos: list[Path], out: Path | None) -> tuple[Sequence[Path | None], list[Path]]:
    """Where each video's annotated copy goes, if anywhere, and where the table goes."""
    no_copies = [None] * len(videos)
    if out is None:
        return no_copies, []
    suffix = out.suffix.lower()
    if out.is_dir() or not (is_video(out) or suffix[1:].isalpha()):
        require_empty(out)
        copies = [out / f"{stem}.mp4" for stem in unique_stems(map(str, videos))]
        return copies, [out / f"results{kind}" for kind in _TABLES]
    if suffix in _TABLES:
        return no_copies, [out]
    if suffix == ".mp4" and len(videos) == 1:
        return [out], []
    raise HornbookError(
        tr("Cannot write {out}: name a folder, a .csv or .json file, or an .mp4 for one video.", out=out)
    )


def _predict_video(path: Path, predict: Predict, task: Annotates, copy: Path | None, result: VideoPredictions) -> None:
    from hornbook.data.video.container import open_container
    from hornbook.data.video.reading import VideoReader
    from hornbook.data.video.writing import writing_copy

    with open_container(path) as container, doing(tr("Predicting on {name}", name=path.name)) as activity:
        video = VideoReader(container, path)
        with writing_copy(video, copy) if copy else nullcontext() as writer:
            for frames in _batches(video):
                by_name = {f"{path.name} #{frame.number}": frame for frame in frames}
                batch = predict([Unlabelled([frame.image for frame in frames], list(by_name))])
                of_rows = [by_name[name] for name in batch.columns.pop("input")]
                if writer:
                    for frame in _annotated(frames, of_rows, batch, task):
                        writer.write(frame)
                result.extend(replace(batch, columns=_places(path, of_rows) | batch.columns))
                activity.done = min(frames[-1].seconds / video.seconds, 1) if video.seconds else None
    result.notes += video.notes


def _batches(frames: Iterable["TimedFrame"]) -> Iterator[list["TimedFrame"]]:
    batch = []
    pixels = 0
    for frame in frames:
        batch.append(frame)
        pixels += frame.image.width * frame.image.height
        if pixels >= _PIXELS_A_BATCH or len(batch) == _MOST_FRAMES_A_BATCH:
            yield batch
            batch = []
            pixels = 0
    if batch:
        yield batch


def _annotated(
    frames: list["TimedFrame"], of_rows: list["TimedFrame"], batch: Predictions, task: Annotates
) -> Iterator["TimedFrame"]:
    """A frame may have any number of rows, as when there is one for each face."""
    rows = defaultdict(list)
    for index, frame in enumerate(of_rows):
        rows[frame.number].append({name: cells[index] for name, cells in batch.columns.items()})
    for frame in frames:
        yield frame._replace(image=task.annotate(frame.image, rows[frame.number]))


def _places(path: Path, frames: list["TimedFrame"]) -> dict[str, list[Any]]:
    return {
        "input": [str(path)] * len(frames),
        "frame": [frame.number for frame in frames],
        "seconds": [round(frame.seconds, 3) for frame in frames],
    }
