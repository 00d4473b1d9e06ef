"""Turning photos into the crops of faces that a network takes. Each crop is made once, and kept in the cache."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hornbook.data.faces.geometry import FaceCrop
from hornbook.data.faces.landmarks import LandmarkDataset
from hornbook.data.folders import existing
from hornbook.data.images.cache import Stored, decode_once
from hornbook.data.images.decode import Frame, Pixels, Source, intensity_in
from hornbook.data.images.pictures import Decoded, Pictures
from hornbook.engine.descent import to_arrays
from hornbook.engine.folder import RunFolder
from hornbook.engine.learner import Arrays
from hornbook.errors import HornbookError
from hornbook.i18n import tr
from hornbook.models.faces.aligner import FaceAligner
from hornbook.tasks.common.network import load_arrays
from hornbook.tasks.faces.pipeline import DETECTORS, FaceDetector, FacePipeline, LandmarkCascade
from hornbook.tasks.faces.settings import AlignmentSettings, EmbeddingSettings, FaceFacts
from hornbook.tasks.images.backbones import new_backbone
from hornbook.tasks.images.encoder import PictureEncoder
from hornbook.tasks.images.inputs import Normalise

CONTEXT = 2
"""The aligner's training crops are so many times as wide as a centred face, so that augmentation can zoom out."""

ALIGNER_PREFIX = "aligner."
"""How the names of an aligner's weights begin, among those of a run of `face`."""


class LandmarkEncoder(PictureEncoder):
    """Crops each face by its labelled landmarks, with context around it."""

    settings: AlignmentSettings

    def fit_landmarks(self, train: LandmarkDataset) -> FaceFacts:
        """Fix the normalisation from the training set."""
        self.settings.fill(channels=1)  # landmarks need no colour, and so grey photos work as well
        facts = self.fit(train.pictures.survey())
        return FaceFacts(**vars(facts), faces=len(train), are_cropped=isinstance(train.pictures.sources, np.ndarray))

    def crops(self, data: LandmarkDataset) -> tuple[Pixels | Stored, LandmarkDataset]:
        """The crops of the faces that can be read, and those faces. The others are listed in the notes."""
        side = self.settings.image_size * CONTEXT
        frame = _ContextFrame(side, side, self.settings.channels).with_schema(self.schema)
        sources = list(zip(data.pictures.sources, data.landmarks, strict=True))
        pixels, failures = decode_once(sources, data.fingerprint, frame)
        data.note_unreadable(failures)
        return pixels, data.subset(np.delete(np.arange(len(data)), list(failures)))


@dataclass(frozen=True)
class _ContextFrame(Frame):
    """Each of its sources is a pair of an image and its landmarks."""

    def fit(self, source: Any) -> Pixels:
        image, landmarks = source
        return FaceCrop.from_landmarks(landmarks).enlarged(CONTEXT).pixels(self.open(image), self.height, self.channels)


class FaceEncoder(PictureEncoder):
    """Detects the face in each photo, and aligns it if the run has an aligner.

    An aligner is copied into the run. Its record is the schema's `aligner`, and its weights are saved with the model's.
    """

    settings: EmbeddingSettings
    aligner: LandmarkCascade | None = None
    _saved_run: RunFolder | None = None

    def fit_faces(self, train: Pictures) -> FaceFacts:
        """Choose the aligner, and fix the normalisation from the training set."""
        origin = self.setup.origin
        if self.settings.aligner is not None:
            run = _aligner_run(self.settings.aligner)
            record = run.read_record()
            fingerprint = weights_fingerprint(run.read_weights())
            self.schema["aligner"] = {"settings": record.settings, "schema": record.schema, "fingerprint": fingerprint}
        elif origin and "aligner" in origin.schema:
            self.schema["aligner"] = origin.schema["aligner"]
        facts = self.fit(train.survey())
        are_cropped = isinstance(train.sources, np.ndarray)
        return FaceFacts(**vars(facts), faces=len(train), are_cropped=are_cropped, people=len(self.schema["classes"]))

    def pipeline(self, detector: FaceDetector | None = None) -> FacePipeline:
        """How faces are found: by the run's own detector, unless another is given."""
        alignment = self.schema["aligner"]["fingerprint"] if self.aligner else "unaligned"
        key = f"{self.settings.detector}-{alignment}"
        return FacePipeline(detector or DETECTORS[self.settings.detector], self.aligner, intensity_in(self.schema), key)

    def crops(self, data: Pictures) -> Decoded:
        """The main face of each photo. Photos with no face are left out, and listed in the notes."""
        return data.decoded(self._face_frame)

    @cached_property
    def _face_frame(self) -> Frame:
        side = self.settings.image_size
        frame = _FaceFrame(side, side, self.settings.channels, crop=1.0, pipeline=self.pipeline())
        return frame.with_schema(self.schema)

    # The aligner

    def restore(self, folder: Path) -> None:
        self._saved_run = RunFolder(folder)

    def build_aligner(self) -> None:
        """Make the aligner that the schema describes, if it describes one."""
        saved = self.schema.get("aligner")
        if not saved:
            return
        settings = AlignmentSettings(**saved["settings"])
        model: Any = FaceAligner(new_backbone(settings))
        normalise = Normalise(saved["schema"]["mean"], saved["schema"]["std"])
        self.aligner = LandmarkCascade(model.to(memory_format=torch.channels_last), normalise, settings.image_size)
        if self._saved_run and self._saved_run.has_weights:  # a resumed run crops faces before its weights are loaded
            self.load_aligner(self._saved_run.read_weights())

    def initialise_aligner(self) -> None:
        """In a new run, copy the aligner's weights from the setting `aligner`, or else from --weights."""
        if self.aligner and self.settings.aligner is not None:
            load_arrays(self.aligner.model, _aligner_run(self.settings.aligner).read_weights())
        elif self.setup.origin:
            self.load_aligner(self.setup.origin.weights())

    def aligner_weights(self) -> Arrays:
        """The aligner's weights, under the names that they have in a run of `face`."""
        return to_arrays(self.aligner.model.state_dict(prefix=ALIGNER_PREFIX)) if self.aligner else {}

    def load_aligner(self, weights: Arrays) -> None:
        """Take the aligner's weights from among all those of a run of `face`."""
        if self.aligner:
            names = [name for name in weights if name.startswith(ALIGNER_PREFIX)]
            load_arrays(self.aligner.model, {name.removeprefix(ALIGNER_PREFIX): weights[name] for name in names})


@dataclass(frozen=True, kw_only=True)
class _FaceFrame(Frame):
    """A frame that takes the face from each image, so that crops are cached like any other decoded pixels."""

    pipeline: FacePipeline

    def fit(self, source: Source) -> Pixels:
        image = self.open(source)
        return self.pipeline.main_face(image).crop.pixels(image, self.height, self.channels)


def _aligner_run(path: str) -> RunFolder:
    folder = RunFolder(existing(Path(path)))
    if not folder.exists or folder.read_record().model != "face-align":
        raise HornbookError(tr("aligner must be a run of face-align, and {path} is not.", path=folder.path))
    return folder


def weights_fingerprint(weights: Arrays) -> str:
    """A short hash that tells one trained model from another."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return digest.hexdigest()[:16]
