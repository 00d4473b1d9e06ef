"""Enrolling, identifying and verifying people by their faces, with no training."""

import os
import threading
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbook.data.faces.gallery import FaceGallery
from hornbook.data.images.decode import Unreadable, each, open_picture
from hornbook.data.images.reader import read_pictures
from hornbook.data.images.unlabelled import Unlabelled
from hornbook.data.notes import Notes
from hornbook.data.video import is_video
from hornbook.errors import HornbookError, unknown
from hornbook.files import StrPath, as_path, normalised
from hornbook.i18n import tr
from hornbook.tasks.common.outputs import Predictions
from hornbook.tasks.faces.pairs import Floats, open_set_matches
from hornbook.tasks.faces.settings import VerificationSettings
from hornbook.verbs.predict_video import predict_videos

if TYPE_CHECKING:
    from PIL import Image

    from hornbook.tasks.faces.pipeline import FaceDetector
    from hornbook.verbs.run import Run


GALLERY = "gallery.json"
UNKNOWN = "unknown"


class Faces:
    """Face recognition with a trained run of `face`, and a gallery of the people who are enrolled with it.

    Args:
        run: A run of `face` for the task `verify`, or its folder.
        gallery: The JSON file that holds the enrolled people. `enrol` creates it.
        detector: "cascade", "none" if each image is one face already, or the run of any detector of faces. By
            default it is the one that the run was trained with.
        false_accept: The share of strangers that may pass for an enrolled person. By default it is the run's.
        device: Where the model runs, such as "cpu" or "cuda".

    Attributes:
        notes: What the last call left out.
    """

    def __init__(
        self,
        run: "Run | StrPath",
        gallery: StrPath = GALLERY,
        *,
        detector: "Run | StrPath | None" = None,
        false_accept: float | None = None,
        device: str | None = None,
    ) -> None:
        from hornbook.tasks.faces.encoder import weights_fingerprint
        from hornbook.tasks.faces.verification import FaceVerification
        from hornbook.verbs.run import load

        if false_accept is not None:
            false_accept = VerificationSettings.parse({"false_accept": false_accept})["false_accept"]
        self.false_accept = false_accept
        self.run = load(run, device=device)
        self.path = as_path(gallery)
        if not isinstance(self.run.task, FaceVerification):
            raise HornbookError(
                tr(
                    "{path} is not a run of face for --task verify. Train one, with a folder for each person.",
                    path=self.run.path,
                )
            )
        self.task = self.run.task
        self.fingerprint = weights_fingerprint(self.task.weights())
        self.detector = None if detector is None else _open_detector(detector, device)
        self.notes = Notes()

    def enrol(self, name: str | None, photos: Any) -> dict[str, int]:
        """Add people to the gallery. A photo is used only if it shows exactly one face.

        Args:
            name: The person in the photos. With None, `photos` is a folder that has a folder for each person.
            photos: A path, a folder, an array or a Pillow image, or a list of them.

        Returns:
            How many faces each of these people now has in the gallery.
        """
        notes = Notes()
        new: dict[str, list[list[float]]] = {}
        for person, their_photos in _photos_by_person(name, photos, notes).items():
            if not person or person.lower() == UNKNOWN:
                raise HornbookError(
                    tr(
                        "{person!r} cannot be a name: strangers are answered {unknown!r}.",
                        person=person,
                        unknown=UNKNOWN,
                    )
                )
            found = self.task.embed_photos(their_photos, self.detector)
            if embeddings := _single_face_embeddings(found):
                new[person] = embeddings
            notes += found.notes
        if not new:
            raise HornbookError(" ".join([tr("No one was enrolled."), *notes.lines()]))
        self.notes = notes
        with FaceGallery.editing(self.path, FaceGallery(str(self.run.path), self.fingerprint)) as gallery:
            gallery.check_made_by(self.fingerprint, self.path)
            for person, embeddings in new.items():
                gallery.add(person, embeddings)
        return {person: len(gallery.people[person]) for person in new}

    def identify(self, photos: Any, *, out: StrPath | None = None) -> list[dict[str, Any]]:
        """Name each face in some photos, or in every frame of a video.

        Args:
            photos: A path, a folder, an array or a Pillow image, or a list of them.
            out: A .csv or .json file to write the results to. For a video, also an .mp4 file or a folder.

        Returns:
            For each face, its `input`, its `box`, its `similarity` to the nearest enrolled face, and as `prediction`
            that person's name or "unknown". In a video it also has its `frame`, and its time in `seconds`.
        """
        photos = _as_list(photos)
        people = self._people()
        target = self.run.output(out, self.path, *photos)
        names = [name for name, embeddings in people.items() for _ in embeddings]
        enrolled = np.array([embedding for embeddings in people.values() for embedding in embeddings])
        match = partial(self._match, names=names, enrolled=enrolled)
        if any(map(is_video, photos)):
            found: Predictions = predict_videos(photos, match, self.task, target)
        else:
            found = match(photos)
            if target:
                found.save(target)
        self.notes = found.notes
        return found.rows()

    def _match(self, photos: list[Any], names: list[str], enrolled: Floats) -> Predictions:
        """Name each face after the nearest of the `enrolled` embeddings, which have these `names`."""
        found = self._embed(photos)
        probes = np.reshape(found.columns.pop("embedding"), (-1, enrolled.shape[1]))
        cosines = probes @ enrolled.T
        threshold = self.task.threshold(self.false_accept, comparisons=len(names))
        matches = open_set_matches(cosines, threshold)
        found.columns["prediction"] = [UNKNOWN if match is None else names[match] for match in matches]
        found.columns["similarity"] = cosines.max(1).round(4).tolist()
        return found

    def verify(self, photo: Any, other: Any = None, *, name: str | None = None) -> dict[str, Any]:
        """Tell whether a photo shows the same person as another photo, or an enrolled person.

        Args:
            photo: A photo of one face.
            other: A second photo of one face.
            name: An enrolled person, in place of `other`.

        Returns:
            Whether it is the `same` person, the cosine `similarity`, and the `threshold` that it must exceed.
        """
        if (other is None) == (name is None):
            raise HornbookError(tr("Give either a second photo or a name."))
        references = np.array([self._embed_one(other)] if name is None else self._enrolled(_clean_name(name)))
        similarity = float((references @ self._embed_one(photo)).max())
        threshold = self.task.threshold(self.false_accept, comparisons=len(references))
        return {"same": similarity > threshold, "similarity": round(similarity, 4), "threshold": round(threshold, 4)}

    def forget(self, *names: str) -> None:
        """Remove all that the gallery holds of these people."""
        forget(self.path, *names)

    def _people(self) -> dict[str, list[list[float]]]:
        gallery = FaceGallery.read(self.path)
        gallery.check_made_by(self.fingerprint, self.path)
        if not gallery.people:
            raise HornbookError(tr("No one is enrolled in {path}.", path=self.path))
        return gallery.people

    def _enrolled(self, name: str) -> list[list[float]]:
        people = self._people()
        if name not in people:
            raise unknown(tr("person"), name, people)
        return people[name]

    def _embed(self, photos: list[Any]) -> Predictions:
        found = self.task.embed_photos(Unlabelled.find(photos), self.detector)
        self.notes = found.notes
        return found

    def _embed_one(self, photo: Any) -> Any:
        embeddings = self._embed([photo]).columns["embedding"]
        if len(embeddings) != 1:
            name = photo if isinstance(photo, str | os.PathLike) else tr("The picture")
            advice = (
                tr("Cut it down to one.")
                if embeddings
                else tr("If it is one face, cut out already, add --detector none.")
            )
            raise HornbookError(
                tr("{name} shows {count} faces. {advice}", name=name, count=len(embeddings), advice=advice)
            )
        return embeddings[0]


def forget(gallery: StrPath, *names: str) -> None:
    """Remove all that a gallery holds of these people. This needs no model."""
    with FaceGallery.editing(as_path(gallery)) as opened:
        for name in dict.fromkeys(map(_clean_name, names)):
            if name not in opened.people:
                raise unknown(tr("person"), name, opened.people)
            del opened.people[name]


def _clean_name(name: str) -> str:
    return normalised(name).strip()


def _as_list(photos: Any) -> list[Any]:
    return list(photos) if isinstance(photos, list | tuple | Iterator) else [photos]


def _photos_by_person(name: str | None, photos: Any, notes: Notes) -> dict[str, Unlabelled]:
    """In a folder of people, a photo that cannot be read is only noted, even if it is someone's only one."""
    if name is not None:
        return {_clean_name(name): Unlabelled.find(_as_list(photos))}
    images = read_pictures(photos)
    notes.skipped |= images.notes.skipped
    people: dict[str, Unlabelled] = {}
    sizes = each(lambda source: open_picture(source, least=1).size, images.sources)
    for label, source, photo_name, size in zip(images.labels, images.sources, images.names, sizes, strict=True):
        if isinstance(size, Unreadable):
            notes.skip(photo_name, str(size))
        else:
            their_photos = people.setdefault(_clean_name(str(label)), Unlabelled())
            their_photos.sources.append(source)
            their_photos.names.append(photo_name)
    return people


def _single_face_embeddings(found: Predictions) -> list[list[float]]:
    """The embeddings from those photos that show only one face. The other photos are listed in the notes."""
    faces_in: dict[str, dict[str, Any]] = {}
    for row in found.rows():
        faces_in.setdefault(row["input"], {})[str(row["box"])] = row["embedding"]  # a photo may be named twice
    embeddings = []
    for photo, faces in faces_in.items():
        embedding, *others = faces.values()
        if others:
            found.notes.skip(photo, tr("several faces; cut it down to one"))
        else:
            embeddings.append(embedding.astype(float).round(5).tolist())
    return embeddings


def _open_detector(detector: "Run | StrPath", device: str | None) -> "FaceDetector":
    from hornbook.tasks.faces.pipeline import DETECTORS
    from hornbook.verbs.run import load

    if isinstance(detector, str) and detector in DETECTORS:
        return DETECTORS[detector]
    run = load(detector, device=device)
    if run.record.task != "detect":
        raise HornbookError(
            tr("{path} is a run of {model}, which is not a detector.", path=run.path, model=run.record.model)
        )
    lock = threading.Lock()  # photos are searched in several threads, and a run predicts in one at a time

    def detect(image: "Image.Image") -> list[Any]:
        with lock:
            return [tuple(found["box"]) for found in run.predict(image)]

    return detect
